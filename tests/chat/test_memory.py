"""A folder's memory: what it draws on, what it never does, and how it forgets."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.fixtures.chat import ok
from tests.fixtures.model import calls, says
from tests.fixtures.waiting import eventually


@pytest.fixture
def folder(chat):
    return ok(chat.api.post("chat/folders", json={"name": "Trip", "memory": True}))["id"]


@pytest.fixture
def prompt(model):
    """Everything that the model was last sent."""
    model.default = lambda body: says("Noted.")
    return lambda: json.dumps(model.requests[-1]["messages"], ensure_ascii=False)


def receipt(run):
    return ok(run.chat.api.get(f"chat/runs/{run.id}/memory"))


def questions(found):
    return [each["question"] for each in found]


def test_memory_is_off_until_it_is_switched_on_and_stays_in_its_folder(chat, organisation, prompt):
    folder, other = (ok(chat.api.post("chat/folders", json={"name": n}))["id"] for n in "ab")
    chat.ask("My dog is Rex", folder_id=folder).finish()
    chat.ask("My cat is Tom", folder_id=other).finish()
    chat.ask("My fish is Wanda").finish()
    off = chat.ask("Hello", folder_id=folder).finish()
    assert "Rex" not in prompt() and off.statuses == [] and receipt(off)["memories"] == []

    ok(chat.api.patch(f"chat/folders/{folder}", json={"memory": True}))
    on = chat.ask("Name my pets", folder_id=folder).finish()

    assert "Rex" in prompt() and "Tom" not in prompt() and "Wanda" not in prompt()
    assert on.statuses == ["REMEMBERED"]
    assert questions(receipt(on)["memories"]) == ["My dog is Rex", "Hello"]
    assert receipt(on) in ok(chat.api.get(f"chat/runs/{on.id}/audit"))["receipts"]
    on.then("Again").finish()
    assert prompt().count("Name my pets") == 1  # Its own thread is history, not memory.

    colleague = organisation.member()
    share = {"thread_id": on.thread_id, "member_ids": [str(colleague.id)]}
    copy = colleague.api.get(f"chat/shares/{ok(chat.api.post('chat/shares', json=share))['id']}")
    assert "Again" in copy.text and "REMEMBERED" not in copy.text and "Rex" not in copy.text
    assert colleague.api.get(f"chat/runs/{on.id}/memory").status_code == 404


def test_what_is_deleted_is_forgotten_at_once_and_no_later_reply_brings_it_back(
    chat, model, folder, prompt
):
    secret = chat.ask("The code is 4711", folder_id=folder).finish()
    model.replies(says("It is 4711."), says("You were told 4711."))
    echo = chat.ask("What is the code?", folder_id=folder).finish()
    ok(chat.api.patch(f"chat/threads/{secret.thread_id}", json={"folder_id": None}))
    second_hand = chat.ask("What was I told?", folder_id=folder).finish()
    assert questions(receipt(second_hand)["memories"]) == ["What is the code?"]

    ok(chat.api.delete(f"chat/threads/{secret.thread_id}"))

    assert receipt(echo) == {"type": "memory", "memories": [], "forgotten": 1}
    held = calls("no_such_tool").held_after(0)
    model.replies(held)
    later = chat.ask("Anything else?", folder_id=folder)
    eventually(held.holding.is_set)
    assert "What is the code?" in prompt() and "4711" not in prompt()

    ok(chat.api.delete(f"chat/memories/{echo.id}"))
    held.release()
    later.finish()
    assert "What was I told?" in prompt() and "What is the code?" not in prompt()
    listed = ok(chat.api.get(f"chat/folders/{folder}/memories"))["results"]
    assert questions(listed) == ["Anything else?", "What was I told?"]
    assert echo.text == "It is 4711."

    ok(chat.api.delete(f"chat/folders/{folder}/memories"))
    assert chat.ask("And now?", folder_id=folder).finish().statuses == []


def test_operators_cap_and_forbid_it_and_the_relevant_comes_first(
    chat, organisation, folder, prompt
):
    operator = organisation.member("operator")
    old = chat.ask("The ferry to Naxos leaves at nine" + "." * 60, folder_id=folder).finish()
    chat.ask("The hotel has a pool" + "." * 70, folder_id=folder).finish()
    old.row.update(created_at=timezone.now() - timedelta(days=40))
    assert chat.api.patch("chat/memory-settings", json={"max_days": 9}).status_code == 403
    assert operator.api.patch("chat/memory-settings", json={"max_days": 0}).status_code == 400
    ok(operator.api.patch("chat/memory-settings", json={"max_characters": 100}))

    run = chat.ask("When is the ferry?", folder_id=folder).finish()
    assert "Naxos" in prompt() and "pool" not in prompt()
    assert sum(len(m["question"] + m["reply"]) for m in receipt(run)["memories"]) <= 100

    organisation.apply({"memory": {"max_days": 30, "max_characters": 6000}})
    chat.ask("When is the ferry?", folder_id=folder).finish()
    assert "Naxos" not in prompt() and "pool" in prompt()

    form = {"max_characters": 6000, "max_days": 30, "expected_revision": 2}
    assert operator.client.post("/admin/chat/memorysettings/", form).status_code == 302
    assert chat.ask("And the hotel?", folder_id=folder).finish().statuses == []
    refused = chat.api.patch(f"chat/folders/{folder}", json={"memory": True})
    assert refused.json()["code"] == "MEMORY_FORBIDDEN"


def test_it_needs_the_same_scope_and_present_access_and_no_private_file(
    chat, model, organisation, library, folder, prompt
):
    item = library.add("refunds.md", "Refunds are paid within 14 days.")
    model.replies(calls("search_knowledge", query="refunds"), says("Two weeks."))
    sourced = chat.ask("Refunds?", folder_id=folder).finish()
    narrow = {"collection_ids": ["handbook"]}
    chat.ask("A narrow question", folder_id=folder, scope=narrow).finish()
    assert "Two weeks" not in prompt()
    thread = ok(chat.api.post("chat/threads", json={"folder_id": folder}))["id"]
    files = f"chat/threads/{thread}/files"
    file = ok(chat.api.post(files, files={"file": ("diary.txt", b"Dear diary")}))["id"]
    eventually(lambda: ok(chat.api.get(f"{files}/{file}"))["state"] == "ready", timeout=60)
    chat.run(chat.submit(thread, "Read my file", file_ids=[file])).finish()

    run = chat.ask("How long?", folder_id=folder).finish()

    assert questions(receipt(run)["memories"]) == ["Refunds?"]
    assert [str(id) for id in run.row.get().item_ids] == [item["id"]]
    assert run.row.get().privacy_level == sourced.row.get().privacy_level == 25

    organisation.apply({"collections": [{"slug": "handbook", "teams": []}]})
    assert chat.ask("How long?", folder_id=folder).finish().statuses == []
    assert "Two weeks" not in prompt()
