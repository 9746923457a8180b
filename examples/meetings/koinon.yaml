# Switches the plugin on, and adds the form whose card it draws. Give both tools to an agent.
tenant: {slug: acme}
plugins:
  - {slug: meetings, everyone: true}
tools:
  - slug: pick_time
    kind: client
    name: Pick a time
    description: Ask the person to choose one of the times that find_meeting_times gave.
    definition:
      card: form
      arguments:
        type: object
        required: [title, times]
        properties:
          title: {type: string}
          times: {type: array, items: {type: string}, maxItems: 24}
      answer:
        - {name: time, label: Time, required: true}
catalogues:
  - {slug: meetings, name: Meetings, everyone: true, tools: [pick_time]}
