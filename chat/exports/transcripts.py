"""A thread as it is read outside the chat page: one branch, or all of them."""

from dataclasses import dataclass
from uuid import UUID

from chat.threads import journal
from chat.threads.events import Message
from chat.threads.models import Thread
from chat.threads.services import own_thread
from tenants.actor import Actor
from tenants.database import one_moment, query

_BRANCH = """
WITH RECURSIVE branch AS (
    SELECT id, parent_id FROM chat_message WHERE id = %s
    UNION ALL
    SELECT m.id, m.parent_id FROM branch b,
        LATERAL (SELECT id, parent_id FROM chat_message WHERE id = b.parent_id LIMIT 1) m
)
SELECT id FROM branch LIMIT %s
"""


@dataclass(frozen=True)
class Transcript:
    thread: Thread
    messages: list[Message]  # oldest first


def branch(
    actor: Actor, thread_id: object, message_id: object = None, *, limit: int | None = None
) -> Transcript:
    """The last `limit` messages of the branch that ends at `message_id`, or of the latest one."""
    with one_moment():
        thread = own_thread(actor, thread_id)
        last = thread.latest_message_id
        if message_id:
            last = thread.messages.only("id", "thread").get_or_not_found(message_id).id
        return _read(thread, [id for (id,) in query(_BRANCH, [last, limit])])


def all_branches(actor: Actor, thread_id: object) -> Transcript:
    with one_moment():
        return _read(own_thread(actor, thread_id))


def _read(thread: Thread, ids: list[UUID] | None = None) -> Transcript:
    rows = thread.messages.order_by("seq")
    messages = [
        Message.model_validate(row) for row in (rows if ids is None else rows.filter(id__in=ids))
    ]
    if messages and messages[-1].id == thread.latest_message_id:
        journal.catch_up(thread, messages[-1])
    return Transcript(thread, messages)
