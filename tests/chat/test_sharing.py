"""Shared copies, and ratings."""

from chat.sharing.models import Rating
from chat.threads.models import Message
from tenants.models import Member
from tests.fixtures.chat import ok, text_of
from tests.fixtures.model import says


def test_a_share_is_a_frozen_copy_of_one_branch_for_those_named(chat, organisation, model):
    ana = organisation.member(email=f"ana.{organisation.slug}@example.com")
    teammate, outsider = organisation.member(teams=["support"]), organisation.member("operator")
    guest = organisation.member("")
    model.replies(says("First", reasoning="Private thought"), says("Other branch"))
    run = chat.ask("Question").finish()
    run.then(parent_id=run.question_id).finish()

    call = {"type": "tool_call", "tool_call_id": "1", "name": "pay", "label": "Pay"}
    call |= {"args": {"to": "thought"}, "result": "thought", "error": "thought", "status": "done"}
    Message.objects.of(organisation.id).filter(id=run.message_id).update(
        parts=[call, *run.reply["parts"]]
    )

    def colleagues(words):
        return [c["id"] for c in ok(chat.api.get(f"chat/colleagues?q={words}"))["results"]]

    assert colleagues("ANA.") == [str(ana.id)] and colleagues("guest") == []
    body = {"thread_id": run.thread_id, "message_id": run.message_id}
    for refused in ({}, {"member_ids": [str(guest.id)]}, {"team_ids": [str(ana.id)]}):
        ok(chat.api.post("chat/shares", json=body | refused), 400)
    body |= {"member_ids": [str(ana.id)], "team_ids": [*colleagues("supp"), "support"]}
    share = ok(chat.api.post("chat/shares", json=body), 201)
    url = f"chat/shares/{share['id']}"
    run.then("Later", parent_id=run.message_id).finish()

    assert [r["name"] for r in share["recipients"]] == ["Support", ana.email]
    assert ok(chat.api.get(f"chat/shares?thread_id={run.thread_id}"))["results"] == [share]
    assert ok(chat.api.get("chat/shares"))["results"] == []
    for reader in (ana, teammate):
        assert [s["id"] for s in reader.rest.get("chat/shares").json()["results"]] == [share["id"]]
        copy = ok(reader.rest.get(url), 200)
        assert [text_of(message) for message in copy["messages"]] == ["Question", "First"]
        assert copy["messages"][1]["run_id"] == run.id and "thought" not in str(copy)
        assert copy["messages"][1]["parts"][0]["label"] == "Pay"
        assert (copy["mine"], copy["thread_id"], copy["recipients"]) == (False, None, [])
        assert reader.rest.delete(url).status_code == 403
        assert reader.rest.get(f"chat/threads/{run.thread_id}/branch").status_code == 404
    assert outsider.rest.get(url).status_code == 404

    Member.objects.of(organisation.id).get(id=teammate.id).teams.clear()
    assert teammate.rest.get(url).status_code == 404
    ok(chat.api.delete(url), 204)
    assert ana.rest.get(url).status_code == 404


def test_operators_get_an_exchange_only_while_the_person_wants_that(chat, organisation, model):
    operator = organisation.member("operator")
    model.replies(says("Earlier"), answer := says("<i>Wrong</i> answer").held_after(1))
    run = chat.ask("Private", experience_id="helpdesk").finish().then("Sum?").reaches("running")
    url = f"chat/ratings/{run.message_id}"
    ok(chat.api.put(url, json={"value": "down"}), 409)
    answer.release()
    shown = run.finish().shown

    def sent():
        return operator.rest.get("chat/feedback").json()["results"]

    ok(chat.api.put(f"chat/ratings/{run.question_id}", json={"value": "up"}), 400)
    ok(chat.api.put(url, json={"value": "down", "comment": "Not ticked"}), 400)
    ok(chat.api.put(url, json={"value": "down"}))
    rating = Rating.objects.of(organisation.id).get()
    for name in ("agent_id", "model_id", "experience_id"):
        assert str(getattr(rating, name)) == shown[name]
    branch = ok(chat.api.get(f"chat/threads/{run.thread_id}/branch"))["results"]
    assert [message["rating"] for message in branch] == [None, None, None, "down"]
    assert sent() == []

    ticked = {"value": "down", "send_to_operators": True, "comment": "Off by one"}
    assert ok(chat.api.put(url, json=ticked)) == ok(chat.api.get(url))
    [feedback] = sent()
    assert (feedback["question"], feedback["answer"]) == ("Sum?", "<i>Wrong</i> answer")
    assert "Off by one" in operator.client.get("/admin/chat/feedback/").text
    page = operator.client.get(f"/admin/chat/feedback/{feedback['id']}/change/").text
    assert "&lt;i&gt;Wrong" in page and "Private" not in page and chat.person.email not in page
    ok(chat.api.get("chat/feedback"), 403)

    ok(chat.api.put(url, json={"value": "up"}))
    assert sent() == []
    ok(chat.api.put(url, json=ticked))
    ok(chat.api.delete(url), 204)
    assert sent() == [] and not Rating.objects.of(organisation.id)
