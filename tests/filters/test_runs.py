"""Filters in real runs: what they catch reaches neither the model, the socket nor any table."""

from uuid import uuid4

from django.db import connection

from audit.models import Entry
from tenants.database import query
from tests.filters.examples import DETECTORS, words
from tests.fixtures.model import says


def tables_holding(text):
    return [
        table
        for table in connection.introspection.table_names()
        if query(f'SELECT 1 FROM "{table}" t WHERE strpos(t::text, %s) > 0 LIMIT 1', [text])
    ]


def logged(organisation):
    entries = Entry.objects.of(organisation.id).filter(action__startswith="filter.")
    return list(entries.exclude(action="filter.created").order_by("seq").values_list("action"))


def lines(run):
    return [part["text"] for part in run.parts("status")]


def test_a_message_is_redacted_or_refused_where_the_filter_is_attached(chat, model, organisation):
    name = uuid4().hex
    rows = [
        {**DETECTORS, "slug": "personal", "stages": ["message"]},
        words("bluebird", slug="projects", action="block"),
    ]
    organisation.apply(
        {
            "filters": rows,
            "models": [{"slug": "small", "filters": ["personal"]}],
            "experiences": [{"slug": "helpdesk", "filters": ["projects"]}],
        }
    )
    run = chat.ask(f"Bluebird is {name}@example.com").finish()
    assert run.text == "You said: Bluebird is [redacted]"
    assert lines(run) == ["The filter “personal” redacted 1 match in the message."]

    refused = chat.start(f"{name} BLUEBIRD", experience_id="helpdesk")
    assert (refused.status_code, refused.json()["code"]) == (422, "FILTER_BLOCKED")
    assert name not in refused.text + str(model.requests)
    assert tables_holding(name) == []
    assert logged(organisation) == [("filter.redacted",), ("filter.blocked",)]


def test_output_split_across_tokens_is_never_shown_or_stored(chat, model, organisation):
    name, before = uuid4().hex, uuid4().hex
    organisation.apply({"filters": [{**DETECTORS, "slug": "personal", "everywhere": True}]})
    pieces = [f"{before} is ", name, "@exam", "ple.com", " or 4111 1111", " 1111 1111"]
    answer = says(pieces, reasoning=["Tell ", name, "@example", ".org"]).held_after(7)
    model.replies(answer, says(pieces), says([f"{before} is ", name, " and"]).held_after(2))

    run = chat.ask("Who?")
    socket = chat.socket().subscribe(run.thread_id)
    run.shows(f"{before} is ")
    assert tables_holding(name) == []
    answer.release()
    socket.until(type="run_state", state="completed")
    assert run.text == f"{before} is [redacted] or [redacted]"
    assert run.parts("reasoning")[0]["text"] == "Tell [redacted]"
    assert lines(run) and all("“personal” redacted" in line for line in lines(run))
    assert set(logged(organisation)) == {("filter.redacted",)}

    organisation.apply({"filters": [{"slug": "personal", "action": "block"}]})
    blocked = run.then("Again?").fails_with("FILTER_BLOCKED")
    socket.until(type="run_state", state="failed")
    assert f"{before} is ".startswith(blocked.text)
    assert logged(organisation)[-1] == ("filter.blocked",)

    stopped = run.then("Once more?").shows(f"{before} is ")
    stopped.cancel()
    socket.until(type="run_state", state="cancelled")
    assert name not in str(socket.received) + str(model.requests)
    assert tables_holding(name) == []
    assert tables_holding(before)
