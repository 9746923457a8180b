// The card of `pick_time`. A model wrote its arguments, so they only ever become text.

const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  :host { display: grid; gap: 0.75rem; padding: 1rem; background: var(--koinon-surface);
    border: 1px solid var(--koinon-border); border-radius: var(--koinon-radius-lg); }
  h3, p { margin: 0; font-size: inherit; }
  p { color: var(--koinon-text-muted); font-size: var(--koinon-text-sm); }
  div { display: flex; flex-wrap: wrap; gap: 0.5rem; }
  button { padding: 0.5rem 0.75rem; font: inherit; color: inherit; background: none;
    border: 1px solid var(--koinon-border-input); border-radius: var(--koinon-radius); }
  button:enabled { cursor: pointer; }
  button:enabled:hover { background: var(--koinon-hover); }
  button:disabled { color: var(--koinon-text-muted); border-color: var(--koinon-border); }
  button[aria-current] { color: var(--koinon-on-accent); background: var(--koinon-accent); }
`);

const make = (tag, textContent = "") => Object.assign(document.createElement(tag), { textContent });

class MeetingTimes extends HTMLElement {
  #local;

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
  }

  async render() {
    this.#local ??= this.portalPluginAPI.call("in_my_zone", { times: this.toolCall.args.times });
    const { zone, labels } = await this.#local;
    const { args, result, status } = this.toolCall;
    const choices = make("div");
    const offer = (label, detail) => {
      const button = choices.appendChild(make("button", label));
      button.disabled = status !== "requires-action";
      button.onclick = () => this.dispatchEvent(new CustomEvent("tool-result", { detail }));
      return button;
    };
    for (const [place, time] of args.times.entries()) {
      const button = offer(labels[place], { time });
      if (result?.answer?.time === time) button.ariaCurrent = "true";
    }
    offer("None of these", { result: "None of these times suits me.", isError: true });
    this.shadowRoot.replaceChildren(make("h3", args.title), choices, make("p", `Times in ${zone}`));
  }
}

customElements.define("meeting-times", MeetingTimes);
