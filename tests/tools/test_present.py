"""Generative UI on the server: the schema, validation, bindings, the basic view and the PDF."""

import io
import json
import re

import pypdfium2
import pytest
from jsonschema import Draft202012Validator
from PIL import Image

from audit.queries import Query
from tenants.errors import Invalid
from tests.fixtures.chat import Run, ok
from tests.fixtures.layouts import BOOKING, COMPARISON, DASHBOARD, action, source, ui
from tests.fixtures.model import calls, last_question, says
from tests.fixtures.waiting import eventually
from tools.kinds.present.data import Unreadable, is_typed, value_for
from tools.kinds.present.images import is_listed
from tools.kinds.present.layouts import read_layout, refuse_typed_values
from tools.kinds.present.schema import parameters

IMAGE = ui("Image", src="https://images.example.com/a.png", alt="A")


def read(*components):
    return read_layout({"components": list(components)})


def keywords(schema):
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    inner += [schema["items"]] if schema.get("type") == "array" else []
    assert "type" in schema or "anyOf" in schema
    return set(schema).union(*map(keywords, inner))


def test_the_schema_is_small_and_plain_and_agrees_with_the_validation():
    schema = parameters()
    assert len(json.dumps(schema)) <= 12_000
    assert keywords(schema) == {
        "type",
        "properties",
        "required",
        "items",
        "enum",
        "anyOf",
        "description",
    }
    everything = [*DASHBOARD, *COMPARISON, *BOOKING, IMAGE]
    variants = schema["properties"]["components"]["items"]["anyOf"]
    assert {it["properties"]["type"]["enum"][0] for it in variants} == {
        it["type"] for it in everything
    }
    assert len(variants) == 27
    Draft202012Validator(schema).validate({"components": everything})
    assert len(read(*everything)) == len(everything)


def test_an_invalid_layout_names_the_path_and_the_cause():
    deep = [ui("Col", str(n) if n else None, id=str(n + 1)) for n in range(9)]
    entry = ui("Input", "f", name="a", label="A")
    for components, fault in [
        ([ui("Script")], r"\[0\]: Input tag 'Script'"),
        ([ui("Text", text="a", style="color:red")], r"\[0\].style: Extra"),
        ([ui("Divider"), ui("Text", text=3)], r"\[1\].text: .*string"),
        ([ui("Col", "self", id="self")], r"\[0\].parent: .*earlier"),
        ([ui("Row", id="a"), ui("Col", id="a")], r"\[1\].id"),
        (deep, r"\[8\].parent: .*8 levels"),
        ([ui("Divider")] * 201, "at most 200"),
        ([ui("Text", text="a" * 9000)] * 8, "64 KiB"),
        ([ui("Table", columns=["a"], rows=[[1], [1, 2]])], r"\[0\].rows\[1\]"),
        ([ui("Fact", label="A")], "either value or source"),
        ([ui("Button", label="A", action={"type": "two words"})], r"\[0\].action.type"),
        ([ui("Form", id="f", action=action("go")), entry, entry], r"\[2\].name"),
        ([ui("Input", name="a", label="A")], "needs an action"),
        ([ui("ListViewItem", title="A")], "goes in a ListView"),
    ]:
        with pytest.raises(Invalid, match=fault):
            read(*components)


def test_only_an_unmistakable_address_on_a_listed_host_is_an_image():
    hosts = ["images.example.com"]
    assert is_listed("https://images.example.com/a.png?size=2", hosts)
    others = [
        "http://{}/a",
        "https://{}.example.org/a",
        "https://{}@example.org/a",
        "https://{}:8/a",
    ]
    others += ["https://example.org\\@{}/a", "//{}/a", "/accounts/logout/", "data:image/png,{}"]
    assert [it for it in others if is_listed(it.format(hosts[0]), hosts)] == []


def test_a_verified_agent_shows_no_value_that_it_typed():
    refuse_typed_values(read(*DASHBOARD[:4], *DASHBOARD[5:]))
    headers = (ui("Header", text=it) for it in ("Up 40%", "We refund all that you ask for"))
    for typed in (DASHBOARD[4], ui("Text", text="Sales doubled"), *headers):
        with pytest.raises(Invalid, match="This agent cannot"):
            refuse_typed_values(read(DASHBOARD[1], typed))

    columns = [
        {"name": name, "type": "DECIMAL", "numeric": True, "from_data": name == "sum"}
        for name in ("sum", "guess")
    ]
    limits = {"seconds": 1, "mebibytes": 1, "rows": 1}
    query = Query(status="completed", sql="", limits=limits, columns=columns, rows=[["0.10", 7]])
    total, guess = read(
        *(ui("Fact", label="A", source=source(""), column=it) for it in ("sum", "guess"))
    )
    assert (str(value_for(total, query)), is_typed(total, query)) == ("0.10", False)
    assert is_typed(guess, query)
    with pytest.raises(Unreadable):
        value_for(total, query.model_copy(update={"status": "failed"}))


def test_a_layout_is_bound_to_evidence_and_shown_without_javascript(presenter, chat, model):
    def by_label(body):
        label = re.search(r"\[evidence: (\w+)\]", json.dumps(body["messages"]))[1]
        return calls(
            "present", components=json.loads(json.dumps(DASHBOARD).replace("get_order", label))
        )

    model.replies(
        calls("get_order", order_id="7"),
        calls("present", components=[ui("Table", source=source("/weeks"))])
        + calls("present", components=[ui("Table", source=source("", "abcdef"))])
        + calls("present", components=[ui("Chart", variant="pie", source=source("/months"))])
        + calls("present", components=[IMAGE]),
        by_label,
        calls("present", components=COMPARISON + BOOKING),
        says("There."),
    )
    run = chat.ask("How are sales?").finish()
    lookup, *refused, shown, _ = run.parts("tool_call")
    causes = [
        "[0].source: There is no 'weeks'",
        'is get_order({"order_id":"7"})',
        "one series",
        "[0].src",
    ]
    for call, cause in zip(refused, causes, strict=True):
        assert cause in call["result"]["detail"]
    assert shown["result"]["evidence"] == dict.fromkeys("2356", lookup["evidence_ids"][0])

    client, address = chat.person.client, f"/basic/{run.thread_id}"
    page = client.get(address)
    pdf = chat.api.get(f"chat/threads/{run.thread_id}/export.pdf")
    printed = " ".join(
        it.get_textpage().get_text_range() for it in pypdfium2.PdfDocument(pdf.content)
    )
    for words in (
        "€482,310.50",
        "61,960.50",
        "Source: Shop",
        "Written by the assistant",
        "Book a table",
    ):
        assert words in page.text
        assert words in printed
    assert page.text.count('class="chart"') == 5
    assert "&lt;b&gt;Both" in page.text
    assert "images.example.com" not in page["Content-Security-Policy"]

    form = re.findall(r'<form id="form-.*?</form>', page.text, re.S)[-1]
    posted = dict(re.findall(r'name="(\w+)" value="([^"]*)"', form))
    client.post(address, posted | {"field/day": "2027-03-04", "field/guests": "3"})
    sent = (
        'Action: book_table {"day":"2027-03-04","guests":3,"high_chair":false} {"venue":"Harbour"}'
    )
    eventually(lambda: sent in map(last_question, model.requests))
    assert "↳ Book table" in client.get(address).text


def test_the_operator_lists_the_hosts_of_images(presenter, chat, model, organisation):
    rest = organisation.member("operator").rest
    widening = {"definition": {"image_hosts": ["example.com; script-src *"]}}
    assert rest.patch("tools/present", widening).status_code == 400
    listed = rest.patch("tools/present", {"definition": {"image_hosts": ["images.example.com"]}})
    assert listed.status_code == 200
    model.replies(calls("present", components=[IMAGE]), says("There."))
    assert chat.ask("Show me").finish().parts("tool_call")[0]["status"] == "done"
    assert (
        "img-src https://images.example.com 'self'"
        in chat.person.client.get("/")["Content-Security-Policy"]
    )


def test_an_image_attached_in_this_thread_is_shown_and_printed(
    presenter, chat, model, organisation
):
    organisation.apply({"models": [{"slug": "small", "takes_images": True}]})
    thread = ok(chat.api.post("chat/threads", json={}))["id"]
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "png")
    file = ok(
        chat.api.post(
            f"chat/threads/{thread}/files", files={"file": ("dot.png", picture.getvalue())}
        )
    )
    for _ in range(2):
        model.replies(
            calls("present", components=[IMAGE | {"src": "attachment:1"}]), says("There.")
        )
    run = Run(chat, ok(chat.submit(thread, "Show it", file_ids=[file["id"]]))).finish()
    assert run.parts("tool_call")[0]["result"]["files"] == {"0": file["id"]}
    assert chat.ask("And here?").finish().parts("tool_call")[0]["error"] == "INVALID_ARGUMENTS"

    address = re.search(
        r'<img src="([^"]+)" alt="A"', chat.person.client.get(f"/basic/{thread}").text
    )[1]
    assert chat.api.get(address.partition(organisation.api_root)[2]).content.startswith(b"\x89PNG")
    pdf = pypdfium2.PdfDocument(chat.api.get(f"chat/threads/{thread}/export.pdf").content)
    assert list(pdf[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))


def test_a_verified_run_refuses_a_typed_figure_and_takes_a_bound_one(
    presenter, chat, model, organisation
):
    organisation.apply({"agents": [{"slug": "helper", "answer_mode": "verified"}]})
    typed, bound = (calls("present", components=it) for it in (DASHBOARD[:5], DASHBOARD[:4]))
    model.replies(calls("get_order", order_id="7"), typed, bound, says("NONE"))
    _, refused, shown = chat.ask("Sales?").reaches("failed").parts("tool_call")
    assert "[4].source: This agent cannot type values" in refused["result"]["detail"]
    assert shown["status"] == "done"
