"""What the basic view's forms post, as requests to the services."""

from uuid import UUID

from django.http import QueryDict

from chat.cards import posts
from chat.runs.services import NewThread, Question, ask, start_thread
from tenants.actor import Actor


def submit(actor: Actor, thread_id: UUID | None, form: QueryDict) -> UUID:
    """Asks, and returns the thread. The same form with the same text asks only once."""
    fields = {name: form[name] for name in ("text", "parent_id") if name in form}
    if thread_id and "component" in form:
        fields["text"] = posts.action_text(actor, thread_id, form)
    elif thread_id and "tool_call_id" in form:
        posts.answer(actor, thread_id, form)
        return thread_id
    if "text" in fields:
        fields["text"] = str(fields["text"]).replace("\r\n", "\n")  # as it was typed
    experience = form.get("experience") or None
    # Someone who goes back and changes the form means a new question.
    once = f"basic:{form.get('once')}:{experience}:{fields.get('text')}"
    file_ids = form.getlist("file_ids")
    question = Question.read({"client_request_id": once, "file_ids": file_ids, **fields})
    if thread_id:
        return ask(actor, thread_id, question).thread_id
    return start_thread(actor, NewThread.read({"experience_id": experience, "question": question}))[
        0
    ].id
