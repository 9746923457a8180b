"""Answers from sources: scopes, citations, private files, verified answers and product help."""

import hashlib
import html
import io
import json
import re

import pytest
from PIL import Image

from chat.runs.language import reply_language
from knowledge.models import Revision
from tests.fixtures.chat import ok, reduce
from tests.fixtures.model import calls, says
from tests.fixtures.waiting import eventually

REFUNDS = "Refunds are paid within 14 days. Gift cards are non-refundable. 😀"
SALARIES = "The director's salary is 250,000. Refunds of expenses are paid monthly."
SEARCH = calls("search_knowledge", query="refunds")


def citing(template):
    """Says the template, letter by letter, with REF for the first reference that it was given."""

    def reply(body):
        given = json.dumps([m for m in body["messages"] if m["role"] in ("tool", "user")])
        return says(list(template.replace("REF", re.search(r"\[(ref:\w+:\d+)\]", given)[1])))

    return reply


@pytest.fixture
def handbook(library, assistant):
    return library.add("refunds.md", REFUNDS)


@pytest.fixture
def payroll(library, organisation):
    organisation.apply({"collections": [{"slug": "payroll", "teams": ["support"]}]})
    return library.add("salaries.md", SALARIES, into="payroll")


def test_only_checked_marks_become_sources(chat, model, handbook):
    model.replies(
        SEARCH,
        citing(
            'Two weeks [REF "within 14 days"]. A month [REF "within 30 days"]. '
            'They are "always refundable" [REF]. See [ref:000000:1] and ⟦1⟧.'
        ),
        citing("As before [REF]."),
    )

    run = chat.ask("How long do refunds take?").finish()

    assert (
        run.text == 'Two weeks ⟦1⟧. A month ⟦2⟧. They are "always refundable" ⟦3⟧. See ⟦4⟧ and [1].'
    )
    good, *bad = run.parts("citation")
    assert (good["quotation"], good["source"]) == ("within 14 days", "refunds.md")
    assert [(each["status"], each["evidence_id"]) for each in bad] == [("unsupported", None)] * 3
    assert "14 days" not in json.dumps(run.tool_calls)
    events = ok(chat.api.get(f"chat/threads/{run.thread_id}/events"))["results"]
    assert reduce([], events) == chat.messages(run.thread_id)
    assert run.then("Sure?").finish().parts("citation")[0]["evidence_id"] == good["evidence_id"]


def test_a_model_with_no_tools_is_given_passages_and_pinned_documents(
    chat, model, handbook, payroll, organisation
):
    desk = {"slug": "helpdesk", "collections": ["handbook"], "documents": [payroll["id"]]}
    organisation.apply({"models": [{"slug": "small", "takes_tools": False}], "experiences": [desk]})

    chat.ask("refunds?", experience_id="helpdesk").finish().then("And gift cards?").finish()

    first, second = (json.dumps(request["messages"]) for request in model.requests)
    assert first.index("250,000") < first.index("14 days") < first.index("refunds?")
    assert "tools" not in model.requests[0]
    assert second.count("salaries.md'") == 2  # once, and once in the echo of the first question


def test_scope_narrows_and_never_widens(chat, model, handbook, payroll, organisation):
    organisation.apply({"experiences": [{"slug": "helpdesk", "collections": ["handbook"]}]})
    more = {"collection_ids": ["payroll"]}
    for denied in (
        chat.start("Hi", experience_id="helpdesk", scope=more),
        chat.start("Hi", {"scope": {"item_ids": [payroll["id"]]}}, experience_id="helpdesk"),
        chat.start("Hi", {"scope": more}, scope={"collection_ids": ["handbook"]}),
        chat.of(organisation.member()).start("Hi", scope=more),
    ):
        assert ok(denied, 403)["code"] == "SCOPE_DENIED"
    offered = ok(chat.api.get("chat/sources?experience_id=helpdesk"))
    assert [item["name"] for item in offered["items"]] == ["refunds.md"]

    model.replies(SEARCH + calls("read_document", item_id=payroll["id"]))
    chat.ask("refunds", experience_id="helpdesk").finish()
    chat.ask("refunds", scope={}).finish()

    assert "14 days" in json.dumps(model.requests[1]) and "250,000" not in json.dumps(
        model.requests
    )
    assert "tools" not in model.requests[2]
    ok(organisation.member("operator").api.delete("collections/handbook"), 409)


def test_history_obeys_scope_and_access(chat, model, handbook, payroll, organisation):
    model.replies(SEARCH, says("It is 250,000."), says("Fine."), says("Fine."))
    wide = chat.ask("refunds").finish()
    evidence = f"chat/runs/{wide.id}/evidence/{wide.tool_calls[0]['evidence_ids'][0]}"
    colleague = organisation.member()
    share = {"thread_id": wide.thread_id, "member_ids": [str(colleague.id)]}
    shared = colleague.api.get(f"chat/shares/{ok(chat.api.post('chat/shares', json=share))['id']}")
    assert "250,000" not in shared.text and "REPLY_HIDDEN" in shared.text

    narrow = wide.then("Narrow", scope={"collection_ids": ["handbook"]}).finish()
    assert narrow.statuses == ["HISTORY_WITHHELD"] and "250,000" not in json.dumps(
        model.requests[2]
    )

    held = says("One two").held_after(1)
    model.replies(held)
    assert narrow.then("Wide again").finish().statuses == []
    reading = narrow.then("Go on").shows("One ")
    organisation.apply({"collections": [{"slug": "payroll", "teams": []}]})
    reading.fails_with("ACCESS_REVOKED")
    ok(chat.api.get(evidence), 404)
    assert reading.then("Now").finish().statuses == ["HISTORY_WITHHELD"]
    last = json.dumps(model.requests[-1])
    assert "250,000" not in last and "Narrow" in last


def attach(chat, thread, name, content):
    file = ok(chat.api.post(f"chat/threads/{thread}/files", files={"file": (name, content)}), 202)
    path = f"chat/threads/{thread}/files/{file['id']}"
    eventually(lambda: ok(chat.api.get(path))["state"] in ("ready", "failed"), timeout=110)
    return file["id"]


def test_private_files(chat, model, organisation):
    organisation.apply({"models": [{"slug": "small", "takes_images": True}]})
    thread, other = (ok(chat.api.post("chat/threads", json={}))["id"] for _ in range(2))
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "png")
    ids = [
        attach(chat, thread, "note.txt", b"The gate code is 4711."),
        attach(chat, thread, "long.txt", b"Filler words here. " * 1200 + b"\n\nThe heron nests."),
        attach(chat, thread, "dot.png", picture.getvalue()),
    ]
    broken = attach(chat, thread, "broken.pdf", b"not a PDF")
    ok(chat.submit(other, "Mine?", file_ids=ids), 404)
    assert ok(chat.submit(thread, "Hi", file_ids=[broken]), 409)["code"] == "FILE_NOT_READY"
    model.replies(calls("search_knowledge", query="heron"), says("It is 4711."), says("Gone."))

    run = chat.run(chat.submit(thread, "What is the code?", file_ids=ids)).finish()

    first, second = map(json.dumps, model.requests)
    assert "4711" in first and "image_url" in first and "heron" not in first and "nests" in second
    ok(chat.api.delete(f"chat/threads/{thread}/files/{ids[0]}"), 204)
    run.then("Again?").finish()
    assert "4711" not in json.dumps(model.requests[2])
    files = chat.messages(thread)[0]["parts"][1:]
    assert [(file["file_id"], file["available"]) for file in files] == list(
        zip(ids, [False, True, True], strict=True)
    )

    organisation.apply({"knowledge": {"uploads_in_standard_chat": False}})
    refused = chat.api.post(f"chat/threads/{thread}/files", files={"file": ("a.txt", b"a")})
    assert ok(refused, 403)["code"] == "UPLOADS_OFF"


@pytest.fixture
def verified(organisation, handbook):
    organisation.apply({"agents": [{"slug": "helper", "answer_mode": "verified"}]})


def test_a_verified_answer_is_only_sealed_quotations(chat, model, verified):
    right = citing(f'I made this up. [REF "{REFUNDS}"] [REF "refundable"] [REF "14 days"]')
    model.replies(says("Made up. ") + SEARCH, citing('[REF "Refunds are non-refundable"]'), right)

    run = chat.ask("Refunds? Answer in Spanish.").finish()

    assert run.text.startswith(f"“{REFUNDS}”\n— refunds.md ⟦1⟧\n\n“non-refundable”")
    assert "unbroken" in model.requests[2]["messages"][-1]["content"]
    assert run.reply["language"] == "es"
    events = ok(chat.api.get(f"chat/threads/{run.thread_id}/events"))["results"]
    [seal], fragments = run.parts("seal"), [e for e in events if e["type"] == "text_delta"]
    assert (
        seal["sha256"] == hashlib.sha256(run.text.encode()).hexdigest() and seal["fragments"] == 2
    )
    assert [(each["fragment"], each["offset"]) for each in fragments] == [(0, 0), (1, 129)]
    assert "ade" not in json.dumps([event.get("text") for event in events])


def test_each_way_that_a_verified_answer_is_withheld(chat, model, verified, handbook, library):
    def fails_with(code, *replies, **thread):
        model.replies(*replies)
        assert chat.ask("Refunds?", **thread).fails_with(code).text == ""

    fails_with("NO_MATCHING_EVIDENCE", says("From memory."), scope={})
    fails_with("MODEL_ABSTAINED", SEARCH, says("NONE"))
    fails_with("ANSWER_SELECTION_INVALID", SEARCH, citing("[REF]"), says('[ref:000000:1 "a"]'))

    def after(change):
        return lambda body: (change(), citing('[REF "14 days"]')(body))[1]

    revisions = Revision.objects.everywhere().filter(item_id=handbook["id"])
    fails_with("PROVENANCE_MISSING", SEARCH, after(lambda: revisions.update(sha256="")))
    replace = {"files": {"file": ("refunds.md", b"Refunds take 30 days.")}}
    path = f"items/{handbook['id']}/revisions"
    fails_with("SOURCE_CHANGED", SEARCH, after(lambda: library.api.post(path, **replace)))


def test_product_help_is_written_by_the_server(chat, model, organisation):
    organisation.apply({"branding": {"name": "Acme", "assistant_name": "Ada"}})
    model.replies(calls("product_help", topic="identity"))
    run = chat.ask("Who are you?").finish()
    assert run.text == "I am Ada, the AI assistant of Acme." and len(model.requests) == 1
    stored = ok(chat.api.get(f"chat/runs/{run.id}/evidence/{run.tool_calls[0]['evidence_ids'][0]}"))
    assert (stored["kind"], stored["branding_revision"]) == ("help", 1)

    organisation.apply({"models": [{"slug": "small", "takes_tools": False}]})
    assert run.then("What can you do?").finish().text.startswith("I can answer questions")
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("question", "profile", "language"),
    [
        ("How long? Please answer in Spanish.", "en", "es"),
        ("¿Cuánto tarda? Responde en inglés", "es", "en"),
        ("En español: how long?", "en", "es"),
        ("Is the exam in Spanish or French?", "en", "en"),
        ("Don't answer in Spanish", "en", "en"),
        ("How long does it take?", "es", "es"),
        ("¿Cuánto tarda el reembolso?", "", "es"),
        ("42", "", "en"),
    ],
)
def test_the_language_of_a_reply(question, profile, language):
    assert reply_language(question, profile, "en") == language


def test_a_quotation_is_checked_however_it_is_written(chat, model, handbook):
    false = [
        "&quot;in gold&quot;",
        "'in gold'",
        "„in gold“",
        "「黄金で支払う」",
        '"in gold".\n',
        "> In gold",
    ]
    true = ['"paid **within** 14 days"', "> Refunds are paid", "It's the buyers' right"]
    marked = "".join(f"{each} [REF]\n\n" for each in (*false, *true))
    model.replies(SEARCH, citing(f"{marked}&#10214;7&#10215; &lobrk;7&robrk;"))

    run = chat.ask("How long do refunds take?").finish()

    statuses = [each["status"] for each in run.parts("citation")]
    assert statuses == ["unsupported"] * len(false) + ["checked"] * len(true)
    assert html.unescape(run.text).count("⟦7⟧") == 1
