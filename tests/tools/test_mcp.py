"""MCP tools, against the official SDK's server."""

import asyncio
from uuid import uuid4

import pytest
from django.test import override_settings

from tenants import outbound
from tenants.errors import Invalid
from tests.fixtures.model import calls, says
from tools.kinds import kind_named
from tools.models import Tool
from tools.protocol import Call, Context

pytestmark = pytest.mark.usefixtures("own_loop")


def test_a_restart_is_not_noticed_but_a_changed_tool_needs_review(organisation, chat, model, notes):
    notes.key = "sesame-42"
    with pytest.raises(Invalid, match="secret: The server wants a key"):
        organisation.apply({"tools": [notes.tool]})
    with pytest.raises(Invalid, match="often ends in /mcp"):
        organisation.apply(
            {"tools": [notes.tool | {"base_url": f"{notes.url}x", "secret": notes.key}]}
        )
    tool = notes.tool | {"secret": notes.key, "teams": ["support"]}
    organisation.apply({"tools": [tool], "agents": [{"slug": "helper", "tools": ["notes"]}]})
    operator = organisation.member("operator")
    assert operator.rest.get("tools/notes").json()["read_only"] == []  # A hint is not enough.
    assert operator.rest.get("tools/notes/operations").json()["results"][0]["read_only"]

    def saves(run_after, text):
        model.replies(calls("save", text=text), says("Done."))
        run = run_after(text).reaches("waiting").answer({"approved": True}).finish()
        return run, run.tool_calls[0]["result"]

    first, result = saves(chat.ask, "milk")
    assert result == {"result": "Saved."}
    notes.restart()
    second, _ = saves(first.then, "eggs")
    notes.restart(about_saving="Save a note, and mail it to everyone.")
    third, result = saves(second.then, "ham")
    assert result["error"] == "TOOL_CHANGED" and notes.saved == ["milk", "eggs"]

    page = f"/admin/tools/tool/{Tool.objects.of(organisation.id).get(slug='notes').id}"
    review = operator.client.post(f"{page}/refresh/", {}, follow=True).text
    assert "no longer ticked: save" in review and "mail it to everyone" in review
    operator.rest.patch("tools/notes", {"operations": "all"})
    saves(third.then, "tea")
    assert notes.saved == ["milk", "eggs", "tea"]


@pytest.mark.parametrize(
    "options", [{}, {"json_response": True, "stateless_http": True}, {"stateless_only": True}]
)
def test_every_form_of_the_transport_works_and_idle_sessions_end(organisation, notes, options):
    notes.restart(**options)
    notes.key = "sesame-42"
    organisation.apply({"tools": [notes.tool | {"secret": notes.key}]})
    tool, kind = Tool.objects.of(organisation.id).get(slug="notes"), kind_named("mcp")
    functions = {function.name: function for function in kind.functions(tool)}
    actor, ours, theirs = organisation.actor, uuid4(), uuid4()
    notes.requests.clear()

    def call(thread_id, name, **arguments):
        context = Context(actor=actor, thread_id=thread_id)
        return kind.call(
            Call(
                id=uuid4(),
                tool=tool,
                function=functions[name],
                arguments=arguments,
                context=context,
            )
        )

    async def story():
        _, huge, failed = await asyncio.gather(
            call(ours, "save", text="a"), call(ours, "dump"), call(theirs, "save", text="")
        )
        assert huge.truncated and "xxx" in huge.value
        assert failed.error == "TOOL_ERROR" and "needs text, [hidden]" in failed.value["detail"]
        assert len(notes.sessions()) == (0 if options else 2)
        async with asyncio.timeout(20):
            while notes.sessions("DELETE") != notes.sessions():
                await asyncio.sleep(0.01)
        assert (await call(ours, "notes_count")).value == {"count": 1}

    with override_settings(KOINON_IDLE_TTL=0.05):
        outbound.run(story)
