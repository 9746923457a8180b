"""Plugins are switched on for some people, take the one call path, and fail alone."""

import sys

import pytest

from filters import kinds
from tenants import outbound
from tenants.errors import Invalid, KoinonError
from tests.fixtures.chat import ok
from tests.fixtures.model import calls, says
from tools.plugins import Function, Manifest, registry
from tools.plugins.page import call_from_page, page_function

FIND = calls("find_meeting_times", day="2027-03-04", zones=["America/New_York"])
LOCAL = {"name": "in_my_zone", "payload": {"times": ["2027-03-04T14:00:00Z"]}}


def test_a_plugin_serves_only_those_for_whom_it_is_on(
    organisation, other_organisation, chat, model, meetings
):
    operator, outsider = organisation.member("operator"), organisation.member()
    ok(operator.api.patch("plugins/meetings", json={"everyone": False, "teams": ["support"]}))
    model.replies(FIND + calls("find_meeting_times", day="soon", zones=[]), says("Found."))
    model.replies(FIND + calls("in_my_zone", times=[]), says("Sorry."))

    found, misdated = chat.ask("When?").finish().tool_calls
    refused = chat.of(outsider).ask("When?").finish().tool_calls

    assert found["result"] == [f"2027-03-04T{hour}:00:00Z" for hour in (14, 15, 16)]
    assert found["evidence_ids"] and misdated["error"] == "INVALID_ARGUMENTS"
    assert [call["error"] for call in refused] == ["UNKNOWN_TOOL"] * 2
    local = ok(chat.api.post("plugins/meetings/call", json=LOCAL))
    assert local == {"value": {"zone": "UTC", "labels": ["Thu 04 Mar, 14:00"]}, "error": None}
    unfit = ok(chat.api.post("plugins/meetings/call", json=LOCAL | {"payload": {"times": 1}}))
    assert unfit["error"] == "INVALID_ARGUMENTS"
    for_model = {"name": "find_meeting_times"}
    assert chat.api.post("plugins/meetings/call", json=for_model).status_code == 404
    assert [plugin["name"] for plugin in ok(chat.api.get("chat/options"))["plugins"]] == [
        "meetings"
    ]

    def is_off_for(person):
        shown = ok(person.api.get("chat/options"))["plugins"]
        return not shown and person.api.post("plugins/meetings/call", json=LOCAL).status_code == 404

    assert is_off_for(outsider) and is_off_for(other_organisation.member("administrator"))
    assert chat.api.patch("plugins/meetings", json={"everyone": True}).status_code == 403
    ok(operator.api.patch("plugins/meetings", json={"enabled": False}))
    assert is_off_for(chat.person)
    assert operator.api.post("plugins", json={"slug": "absent"}).status_code == 400


def test_a_plugins_filter_needs_the_plugin_and_keeps_it_on(organisation, chat):
    links = {"slug": "links", "kind": "meetings.links", "everywhere": True}
    with pytest.raises(Invalid, match="Switch its plugin on"):
        organisation.apply({"filters": [links]})

    organisation.apply({"filters": [links], "plugins": [{"slug": "meetings"}]})

    assert chat.ask("Join https://zoom.us/j/1?pwd=2").finish().text == "You said: Join [redacted]"
    operator = organisation.member("operator").api
    assert operator.patch("plugins/meetings", json={"enabled": False}).status_code == 409
    assert operator.delete("plugins/meetings").status_code == 409


def test_a_broken_plugin_is_left_out(tmp_path, monkeypatch, plugins, caplog):
    sources = {
        "raises": "1 / 0",
        "exits": "raise SystemExit(1)",
        "empty": "manifest = None",
        "mistagged": "from tools.plugins import *\nToolRenderer(function='f', tag='b', script='s')",
    }
    (about := tmp_path / "faulty-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: faulty\nVersion: 1.0\n")
    points = "".join(f"{name} = faulty_{name}:manifest\n" for name in sources)
    (about / "entry_points.txt").write_text(f"[{registry.GROUP}]\n{points}")
    for name, source in sources.items():
        (tmp_path / f"faulty_{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "BROKEN", set())
    monkeypatch.setattr(registry, "INSTALLED", {})

    registry.load()

    assert set(sources) == registry.BROKEN and list(registry.INSTALLED) == ["meetings"]
    assert "meetings.links" in kinds.KINDS and "ZeroDivisionError" in caplog.text


def test_a_function_that_fails_costs_only_its_call(organisation, monkeypatch, own_loop):
    def leave(call):
        sys.exit(1)

    def refuse(call):
        raise KoinonError("Not today.", code="CLOSED")

    def garble(call):
        return object()

    functions = [Function(leave), Function(refuse), Function(garble, read_only=True)]
    manifest = Manifest(name="Moody", page_functions=functions)
    monkeypatch.setitem(registry.INSTALLED, "moody", manifest)
    organisation.apply({"plugins": [{"slug": "moody", "everyone": True}]})
    actor = organisation.member().actor

    def error_of(function):
        offer = page_function(actor, "moody", function.name)
        return outbound.run(lambda: call_from_page(actor, offer, {})).error

    assert list(map(error_of, functions)) == ["OUTCOME_UNKNOWN", "CLOSED", "TOOL_FAILED"]
