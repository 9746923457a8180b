"""Saving a reply as knowledge: each step's rule, as the server enforces it."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from chat.saving import proposals
from knowledge.models import Item
from tests.fixtures.chat import ok
from tests.fixtures.model import calls, fails, says
from tests.fixtures.waiting import eventually

FORM = {"title": "Refunds / returns", "text": "Dos semanas 😀", "collection_id": "handbook"}


class Proposal:
    def __init__(self, run, **form):
        self.api, self.form = run.chat.api, FORM | form
        self.shown = ok(self.api.post(f"chat/runs/{run.id}/proposals", json=self.form), 201)
        self.path = f"chat/proposals/{self.shown['id']}"

    def edit(self, **form):
        self.form |= form
        self.shown = ok(self.api.put(self.path, json=self.form))
        return self

    def post(self, step):
        return self.api.post(f"{self.path}/{step}", json={"revision": self.shown["revision"]})

    def review(self):
        return ok(self.post("review"))

    def confirm(self, review, **body):
        body = {"review_token": review["token"], "action": review["action"], **body}
        return self.api.post(f"{self.path}/confirm", json=body)


def code(response):
    assert response.is_client_error, response.text
    return response.json()["code"]


@pytest.fixture
def editor(chat, library):
    return chat.of(library.editor)


@pytest.fixture
def items(organisation):
    return Item.objects.of(organisation.id)


def test_only_what_was_reviewed_is_saved_and_only_once(
    chat, editor, model, library, items, monkeypatch
):
    viewers = chat.ask("Refunds?").finish()
    assert chat.api.post(f"chat/runs/{viewers.id}/proposals", json=FORM).status_code == 403
    assert ok(chat.api.get(f"chat/runs/{viewers.id}/proposals"))["destinations"] == []
    model.replies(fails(401))
    failed = editor.ask("Refunds?").reaches("failed")
    refused = editor.api.post(f"chat/runs/{failed.id}/proposals", json=FORM)
    assert code(refused) == "REPLY_NOT_COMPLETED"

    run = editor.ask("Refunds?").finish()
    proposal = Proposal(run)
    first = proposal.review()
    assert (first["action"], first["before"], first["after"]) == ("save_draft", None, FORM["text"])
    assert (first["destination"]["path"], first["teams"]) == (["handbook"], ["Support"])
    assert ok(editor.api.get(proposal.path)) == proposal.shown
    assert code(proposal.confirm(first, action="publish")) == "ACTION_MISMATCH"
    assert code(Proposal(run).confirm(first)) == "INVALID"

    second = proposal.edit(text="Two weeks.").review()
    assert code(proposal.confirm(first)) == "REVIEW_OUTDATED"
    ok(proposal.post("cancel"))
    assert code(proposal.confirm(second)) == code(proposal.post("review")) == "PROPOSAL_CANCELLED"

    proposal.edit(text=FORM["text"])
    monkeypatch.setattr(proposals, "REVIEW_LIFETIME", timedelta())
    late = proposals.review(editor.person.actor, proposal.shown["id"], 3)
    assert code(proposal.confirm(dict(late))) == "REVIEW_EXPIRED"
    assert not items.exists()

    review = proposal.review()
    with ThreadPoolExecutor(3) as threads:
        replies = list(threads.map(lambda _: ok(proposal.confirm(review)), range(3)))
    assert replies == [ok(editor.api.get(proposal.path))] * 3
    item = items.get()
    assert (str(item.id), item.name, item.draft) == (replies[0]["item_id"], FORM["title"], True)
    assert code(proposal.post("cancel")) == "ALREADY_SAVED"
    assert ok(editor.api.get(f"chat/runs/{run.id}/proposals"))["saved"] == replies[:1]

    again = Proposal(run, text="Refunds take a month.", replaces_id=str(item.id), publish=True)
    review = again.review()
    assert (review["action"], review["before"]["text"]) == ("publish", FORM["text"])
    theirs = {"file": ("theirs.md", b"Changed meanwhile")}
    ok(editor.api.post(f"items/{item.id}/revisions", files=theirs))
    assert code(again.confirm(review)) == "REVIEW_OUTDATED"
    ok(again.confirm(again.review()))
    library.settled({"id": item.id})
    assert [hit["text"] for hit in library.search("refunds", chat.person)] == [again.form["text"]]


def test_remembered_context_needs_consent_for_that_review(editor, model, items):
    folder = ok(editor.api.post("chat/folders", json={"name": "Work", "memory": True}))["id"]
    private = editor.ask("My manager is Ana", folder_id=folder).finish()
    model.replies(says("Ask Ana."), says("Ana, as I said."))
    fed = editor.ask("Whom do I ask?", folder_id=folder).finish()
    ok(editor.api.patch(f"chat/folders/{folder}", json={"memory": False}))
    proposal = Proposal(fed.then("Who?").finish())

    earlier, review = proposal.review(), proposal.review()

    [memory] = review["remembered"]["memories"]
    assert (memory["question"], memory["through_history"]) == ("My manager is Ana", True)
    assert code(proposal.confirm(review)) == "CONSENT_REQUIRED"
    assert code(proposal.confirm(review, consent=earlier["id"])) == "CONSENT_REQUIRED"
    ok(editor.api.delete(f"chat/threads/{private.thread_id}"))
    assert code(proposal.confirm(review, consent=review["id"])) == "REVIEW_OUTDATED"
    review = proposal.review()
    assert code(proposal.confirm(review)) == "CONSENT_REQUIRED" and not items.exists()
    ok(proposal.confirm(review, consent=review["id"]))
    assert editor.api.get(f"items/{items.get().id}/original").text == FORM["text"]


def test_evidence_is_never_shown_to_people_who_cannot_read_its_source(
    editor, model, organisation, library
):
    def collection(slug, **fields):
        organisation.apply({"collections": [{"slug": slug, **fields}]})

    library.add("refunds.md", "Refunds are paid within 14 days.")
    model.replies(calls("search_knowledge", query="refunds"), says("Two weeks."))
    run = editor.ask("Refunds?").finish()
    organisation.member(teams=["sales"])
    organisation.apply({"teams": [{"slug": "newcomers"}]})
    collection("notes", teams=["support"])
    proposal = Proposal(run, collection_id="notes")
    review = proposal.review()
    assert [source["name"] for source in review["evidence"]] == ["refunds.md"]

    collection("outer", teams=["sales"])
    collection("notes", parent="outer")
    assert code(proposal.confirm(review)) == code(proposal.post("review")) == "EVIDENCE_EXPOSED"
    collection("outer", teams=["newcomers"])
    assert code(proposal.post("review")) == "EVIDENCE_EXPOSED"
    collection("notes", parent=None, privacy_level=10)
    assert code(proposal.post("review")) == "PRIVACY_LEVEL"
    collection("notes", privacy_level=25)
    collection("handbook", teams=[])
    assert code(proposal.confirm(review)) == "SOURCE_UNAVAILABLE"
    collection("handbook", teams=["support"])
    ok(proposal.confirm(proposal.review()))

    files = f"chat/threads/{run.thread_id}/files"
    file = ok(editor.api.post(files, files={"file": ("diary.txt", b"Dear diary")}))["id"]
    eventually(lambda: ok(editor.api.get(f"{files}/{file}"))["state"] == "ready", timeout=60)
    refused = Proposal(run.then("Read it", file_ids=[file]).finish()).post("review")
    assert code(refused) == "EVIDENCE_EXPOSED" and "diary.txt" in refused.text


def test_a_tools_result_is_saved_only_for_people_who_have_that_tool(
    editor, model, organisation, shop
):
    tool = {**shop.tool, "teams": ["support"]}
    organisation.apply({"tools": [tool], "agents": [{"slug": "helper", "tools": ["shop"]}]})
    model.replies(calls("get_order", order_id="7"), says("On its way."))
    proposal = Proposal(editor.ask("Where is order 7?").finish())
    assert [source["kind"] for source in proposal.review()["evidence"]] == ["tool"]

    organisation.member("editor")  # can open every document, and has no tool

    assert code(proposal.post("review")) == "EVIDENCE_EXPOSED"
