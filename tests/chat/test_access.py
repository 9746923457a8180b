"""Who may be answered by what, at the question and in mid-answer."""

import pytest
from django.utils import timezone

from tenants import configuration
from tenants.models import ApiToken, Member, Space, SpaceRole, Team
from tests.fixtures.chat import ok
from tests.fixtures.model import says
from tests.fixtures.waiting import eventually


@pytest.fixture
def answer(model):
    held = says("Before after").held_after(1)
    model.replies(held)
    return held


def test_experiences_and_agents_need_a_grant_whatever_the_role(chat, organisation):
    outsider = chat.of(organisation.member("administrator"))

    assert [e["slug"] for e in ok(chat.api.get("chat/options"))["experiences"]] == ["helpdesk"]
    assert "system_prompt" not in ok(chat.api.get("experiences"))["results"][0]
    assert ok(outsider.api.get("chat/options"))["experiences"] == []
    hidden = ok(outsider.start("Hi", experience_id="helpdesk"), 404)
    assert hidden == ok(outsider.start("Hi", experience_id="no-such-thing"), 404)
    ok(outsider.start("Hi", agent_id="helper"), 404)
    ok(chat.start("Hi", agent_id="helper"), 404)
    ok(chat.start("Hi", agent_id="helper", trial=True), 404)
    outsider.ask("Hi", agent_id="helper", trial=True).finish()

    organisation.apply({"agents": [{"slug": "helper", "model": "small", "teams": ["support"]}]})
    chat.ask("Hi", agent_id="helper").finish()


def test_leaving_a_team_stops_the_run_and_the_thread(chat, organisation, answer):
    run = chat.ask("Hi", experience_id="helpdesk").shows("Before ")

    Team.objects.of(organisation.id).get().members.clear()
    answer.release()

    assert run.fails_with("ACCESS_REVOKED").text == "Before "
    ok(chat.submit(run.thread_id, "Again"), 404)


@pytest.mark.parametrize("ended", ["member", "token"])
def test_an_ended_credential_gets_nothing_more(chat, organisation, model, answer, ended):
    run = chat.ask("Hi").shows("Before ")
    socket = chat.socket().subscribe(run.thread_id)
    socket.until(type="text_delta")

    if ended == "member":
        Member.objects.of(organisation.id).update(is_active=False)
    else:
        ApiToken.objects.of(organisation.id).update(revoked_at=timezone.now())
    answer.release()

    assert socket.until_closed() == 4401
    assert "after" not in str(socket.received) and socket.events[-1]["type"] == "text_delta"
    eventually(lambda: model.open_streams == 0)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("agents/helper", {"instructions": "Be long."}),
        ("agents/helper", {"enabled": False}),
        ("experiences/helpdesk", {"system_prompt": "In verse."}),
        ("models/small", {"name": "another"}),
        ("models/small", {"privacy_level": 0}),
        ("providers/lab", {"base_url": "http://127.0.0.1:9/v1"}),
    ],
)
def test_a_change_that_matters_stops_a_silent_run(chat, organisation, answer, path, change):
    run = chat.ask("Hi", experience_id="helpdesk").shows("Before ")
    ok(organisation.member("operator", superuser=True).api.patch(path, json=change))
    assert run.fails_with("CONFIGURATION_CHANGED").text == "Before "


def test_a_rename_or_a_new_key_does_not(chat, organisation, answer):
    run = chat.ask("Hi", experience_id="helpdesk").shows("Before ")
    operator = organisation.member("operator").api
    ok(operator.patch("agents/helper", json={"name": "Renamed"}))
    ok(operator.patch("providers/lab", json={"name": "Renamed", "api_key": "new"}))
    answer.release()
    assert run.finish().text == "Before after"


def test_the_default_agent(chat, organisation, model):
    operator = organisation.member("operator")
    old_thread = chat.ask("Hi").finish()
    other = {"slug": "other", "model": "small", "instructions": "Be other."}
    other = ok(operator.api.post("agents", json=other))

    def put(person, agent, revision):
        body = {"default_agent_id": agent, "expected_revision": revision}
        return person.api.put("chat/settings", json=body)

    ok(put(chat.person, "other", 1), 403)
    assert ok(put(operator, "other", 0), 409)["code"] == "REVISION_CONFLICT"
    saved = ok(put(operator, "other", 1))
    assert (saved["default_agent_id"], saved["revision"]) == (other["id"], 2)
    assert saved["updated_by"] == str(operator.id)
    assert old_thread.then("And now?").finish().shown["agent_id"] == other["id"]
    assert "Be other." not in chat.api.get("chat/settings").text
    ok(chat.start("Hi", agent_id="other"), 404)

    ok(operator.api.patch("agents/other", json={"enabled": False}))
    shown = ok(chat.api.get("chat/settings"))
    assert (shown["configured"], shown["can_run"], shown["status"]) == (
        True,
        False,
        "AGENT_DISABLED",
    )
    assert "operator" in ok(chat.start("Hi"), 409)["detail"]
    assert ok(put(operator, None, 2))["status"] == "NO_DEFAULT_AGENT"
    chat.ask("Hi", experience_id="helpdesk").finish()


def test_a_workspace_neither_sets_nor_supplies_the_default_agent(chat, organisation):
    lab = configuration.save(organisation.actor, Space(parent_id=organisation.id), {"slug": "lab"})
    local = organisation.member(role="")
    role = {"member_id": local.id, "space": lab, "role": "operator"}
    configuration.save(organisation.actor, SpaceRole(), role)
    ok(local.api.post("agents?workspace_id=lab", json={"slug": "local", "model": "small"}), 201)
    change = {"default_agent_id": "local", "expected_revision": 1}

    ok(local.api.put("chat/settings?workspace_id=lab", json=change), 403)
    refused = organisation.member("operator").api.put("chat/settings", json=change)
    assert ok(refused, 400)["code"] == "AGENT_NOT_ELIGIBLE"
    assert ok(local.api.get("chat/settings?workspace_id=lab"))["can_run"]
    assert not ok(local.api.get("chat/settings"))["can_run"]
