"""Agents, experiences and the default agent, as an operator sets them up in the admin."""

from chat.agents.models import Agent, Experience
from providers.models import Model
from tenants.models import Team

ASSISTANT = "/admin/chat/assistant/"


def connect(organisation, model):
    organisation.apply(
        {
            "providers": [{"slug": "lab", "base_url": model.url}],
            "models": [{"slug": "small", "provider": "lab"}],
        }
    )
    return Model.objects.of(organisation.id).get()


def test_an_operator_goes_from_a_model_to_a_default_agent_and_an_experience(organisation, model):
    olga, small = organisation.member("operator", teams=["support"]), connect(organisation, model)
    assert "Choose the default agent" in olga.client.get("/admin/").text
    assert "There is no default agent" in olga.client.get(ASSISTANT).text

    typed = {
        "slug": "helper",
        "model": small.id,
        "answer_mode": "cited",
        "instructions": "Be\r\nbrief.",
        "_save": "",
    }
    page = olga.client.post("/admin/chat/agent/add/", typed, follow=True).text
    agent = Agent.objects.of(organisation.id).get()
    assert agent.instructions == "Be\nbrief."
    assert f'href="/?agent={agent.id}"' in page and "The agent is switched off." in page

    chosen = {"default_agent": agent.id, "expected_revision": 0}
    page = olga.client.post(ASSISTANT, chosen, follow=True).text
    assert f"By {olga.email}" in page and "must enable it" in page
    assert (
        "changed in the meantime"
        in olga.client.post(ASSISTANT, chosen | {"default_agent": ""}).text
    )
    assert "Standard chat cannot answer" in olga.client.get("/admin/").text
    refused = olga.client.post(
        f"/admin/chat/agent/{agent.id}/delete/", {"post": "yes"}, follow=True
    )
    assert "is still used by" in refused.text

    team = Team.objects.of(organisation.id).get()
    typed = {
        "slug": "desk",
        "agent": agent.id,
        "teams": [team.id],
        "starters": "Hi, you\r\n\r\n Why? ",
    }
    olga.client.post("/admin/chat/experience/add/", typed)
    desk = Experience.objects.of(organisation.id).get()
    assert (desk.starters, desk.teams.all()) == (["Hi, you", "Why?"], [team])
    page = olga.client.get(f"/admin/chat/experience/{desk.id}/change/").text
    assert "Hi, you\nWhy?" in page and f'value="{team.id}" selected' in page


def test_a_workspaces_operator_configures_only_that_workspace(organisation, model):
    wanda, small = organisation.member(teams=["support"]), connect(organisation, model)
    organisation.apply(
        {
            "spaces": [{"slug": "north"}],
            "space_roles": [{"member": wanda.email, "space": "north", "role": "operator"}],
            "agents": [{"slug": "shared", "model": "small", "teams": ["support"]}],
        }
    )
    shared, north = Agent.objects.of(organisation.id).get(), wanda.actor.spaces.find("north")

    assert wanda.client.get("/admin/").status_code == 200
    assert wanda.client.get(ASSISTANT).status_code == 403
    assert wanda.client.get(f"/admin/chat/agent/{shared.id}/change/").status_code == 404
    typed = {"slug": "local", "model": small.id, "answer_mode": "cited"}
    for space, status in ((organisation.id, 200), (north, 302)):
        reply = wanda.client.post("/admin/chat/agent/add/", typed | {"space": space})
        assert reply.status_code == status
    offered = organisation.member("operator").client.get(ASSISTANT).text
    assert ">shared<" in offered and ">local<" not in offered

    moved = organisation.member("operator").rest.patch("models/small", {"space": "north"})
    assert "still uses this" in moved.json()["detail"]
