"""Forms and approvals: defining one, and answering it through REST and the basic view."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fixtures.chat import ok
from tests.fixtures.model import calls, says
from tests.fixtures.waiting import eventually
from tools.controls import FieldType
from tools.kinds.client.definition import FormField, checked, fields_of, schema_of
from tools.kinds.client.starters import starters
from tools.schemas import problem_with

FIELDS = [
    {"name": "your_email", "label": "Email", "type": "email", "required": True},
    {"name": "day", "type": "date"},
    {"name": "guests", "type": "number"},
    {"name": "room", "type": "dropdown", "options": ["Single", "Double"]},
    {"name": "pets", "type": "yes_no"},
]
BOOKING = {
    "slug": "booking",
    "name": "Book a room",
    "kind": "client",
    "teams": ["support"],
    "definition": {"arguments": [{"name": "reason", "required": True}], "answer": FIELDS},
}


@pytest.fixture
def booking(organisation, chat, shop):
    organisation.apply(
        {
            "tools": [BOOKING, shop.tool | {"teams": ["support"]}],
            "agents": [{"slug": "helper", "tools": ["booking", "shop"]}],
        }
    )


def answer(chat, run, result, **more):
    call = run.reaches("waiting").parts("tool_call")[-1]
    body = {"tool_call_id": call["tool_call_id"], "result": result, **more}
    return chat.api.post(f"chat/runs/{run.id}/tool-results", json=body)


def test_an_answer_is_checked_wrapped_and_given_once_by_its_owner(
    booking, chat, model, organisation
):
    ask = lambda: calls("booking", reason="To hold a room")  # noqa: E731
    model.replies(ask(), says("Booked."))
    run = chat.ask("Book").reaches("waiting")
    [function] = [t["function"] for t in model.requests[0]["tools"] if "book" in str(t)]
    assert function["name"] == "booking"
    assert function["parameters"]["required"] == ["reason"]
    assert "propertyOrdering" not in function["parameters"]
    card = run.parts("tool_call")[0]["card"]
    assert [control["path"] for control in card["controls"]] == [[f["name"]] for f in FIELDS]

    good = {"your_email": "ana@example.com", "guests": 2}
    assert answer(chat.of(organisation.member("administrator")), run, good).status_code == 404
    ok(answer(chat, run, good))
    [call] = run.finish().parts("tool_call")
    assert call["result"].pop("note")
    assert call["result"] == {
        "source": "user",
        "untrusted": True,
        "tool": "booking",
        "kind": "form",
        "answer": good,
    }
    assert json.loads(model.requests[1]["messages"][-1]["content"])["answer"] == good
    again = {"tool_call_id": call["tool_call_id"], "result": good}
    assert chat.api.post(f"chat/runs/{run.id}/tool-results", json=again).status_code == 409

    for bad in ({"your_email": "@"}, good | {"extra": 1}, {"your_email": "a" * 33_000 + "@b.c"}):
        model.replies(ask(), says("Sorry."))
        ok(answer(chat, run := run.then("Again"), bad))
        assert run.finish().parts("tool_call")[0]["error"] == "INVALID_ANSWER"


def test_cards_work_in_the_basic_view(booking, chat, model, shop):
    hidden = "Rent\u202e<b>"
    model.replies(
        calls("booking", reason="Why not"), calls("pay", amount=4, note=hidden), says("Done.")
    )
    run = chat.ask("Book").reaches("waiting")
    client, address = chat.person.client, f"/basic/{run.thread_id}"

    def post(**fields):
        page = client.get(address)
        assert "Refresh" not in page
        form = re.search(r'<form id="form-.*?</form>', page.text, re.S)[0]
        given = dict(re.findall(r'name="(\w+)" value="([^"]*)"', form))
        return client.post(
            address, given | {f"field/{name}": text for name, text in fields.items()}
        )

    refused = post(your_email="ana@example", room='"Double"')
    assert refused.status_code == 400
    assert 'value="ana@example"' in refused.text
    assert " selected>Double" in refused.text
    assert run.state == "waiting"

    assert post(your_email="ana@example.com", guests="2", pets="false", day="").status_code == 302
    eventually(lambda: len(run.parts("tool_call")) == 2 and run.state == "waiting")
    filled = {"your_email": "ana@example.com", "guests": 2, "pets": False}
    assert run.parts("tool_call")[0]["result"]["answer"] == filled
    assert "Rent<mark>U+202E</mark>&lt;b&gt;" in client.get(address).text
    assert shop.calls("pay") == 0
    assert post().status_code == 302
    run.finish()
    assert shop.calls("pay") == 1


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("date", "2028-02-29", ["2027-02-29", "29/02/2028", "20280229"]),
        ("email", "añá+1@example.co.uk", ["@", "a@b", "a b@c.d", "a@b.c\n"]),
        ("phone", "+34 (91) 555-01.23", ["call me", "12", "+", "5" * 40]),
        (
            "url",
            "https://example.com/España?q=1",
            ["example.com", "javascript:alert(1)", "http://"],
        ),
    ],
)
def test_formats_are_checked_on_the_server(kind, good, bad):
    schema = schema_of([FormField(name="it", type=kind)])
    assert problem_with({"it": good}, schema, formats=True) is None
    assert [text for text in bad if not problem_with({"it": text}, schema, formats=True)] == []


@st.composite
def field_lists(draw):
    fields = []
    for name in draw(
        st.lists(st.from_regex("[a-z_]{1,9}", fullmatch=True), unique=True, max_size=5)
    ):
        kind = draw(st.sampled_from(FieldType.__args__))
        options = (
            draw(st.lists(st.text(max_size=5), min_size=1, max_size=3))
            if kind == "dropdown"
            else []
        )
        words = {"label": draw(st.text(max_size=9)), "help": draw(st.text(max_size=9))}
        fields.append(
            FormField(name=name, type=kind, options=options, required=draw(st.booleans()), **words)
        )
    return fields


@settings(derandomize=True, max_examples=60, deadline=None)
@given(field_lists())
def test_the_builder_goes_to_json_and_back_but_never_by_dropping_something(fields):
    schema = json.loads(json.dumps(schema_of(fields), sort_keys=True))
    assert fields_of(schema) == fields
    assert fields_of(schema | {"minProperties": 1}) is None
    for inner in schema["properties"].values():
        inner["pattern"] = "^a"
        assert fields_of(schema) is None
        del inner["pattern"]


def test_a_broken_definition_is_refused_with_its_place(organisation):
    rest = organisation.member("operator").rest
    for definition, cause in [
        ({"answer": [{"name": "a"}, {"name": "a"}]}, "Field 2 has the same identifier"),
        ({"answer": [{"name": "a b"}]}, "Field 1 needs an identifier"),
        ({"answer": [{"name": "a", "type": "dropdown"}]}, "needs options"),
        ({"answer": [{"name": "a", "type": "colour"}]}, "0.type"),
        ({"answer": {"type": "object", "required": 3}}, "$.required"),
        ({"answer": {"$ref": "other.json"}}, "must point inside"),
        ({"arguments": {"type": "string"}}, '"object"'),
        ({"card": "approval", "answer": FIELDS}, "takes no fields"),
        ([], "definition"),
    ]:
        refused = rest.post("tools", BOOKING | {"teams": [], "definition": definition})
        assert refused.status_code == 400, definition
        assert cause in refused.json()["detail"]
    assert rest.post("tools", BOOKING | {"teams": [], "slug": "1st"}).status_code == 400
    assert [checked(each["definition"]).card for each in starters()] == ["form"] * 3 + [
        "approval"
    ] * 2
