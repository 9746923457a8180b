"""A thread as it is read outside the chat page: one branch, or all of them."""

from collections.abc import Iterable
from dataclasses import dataclass

from chat.sidebar.branches import leading_to
from chat.threads.events import Message
from chat.threads.models import Thread
from chat.threads.services import bring_up_to_date, own_thread
from tenants.actor import Actor
from tenants.database import one_moment
from tenants.errors import NotFound
from tenants.rows import as_uuid


@dataclass(frozen=True)
class Transcript:
    thread: Thread
    messages: list[Message]  # oldest first


def branch(
    actor: Actor, thread_id: object, message_id: object = None, *, limit: int = 2**30
) -> Transcript:
    """The last `limit` messages of the branch that ends at `message_id`, or of the latest one."""
    with one_moment():
        thread = own_thread(actor, thread_id)
        last = thread.latest_message_id
        if message_id and not (last := as_uuid(message_id)):
            raise NotFound
        return _read(thread, leading_to(thread, last, limit) if last else [])


def all_branches(actor: Actor, thread_id: object) -> Transcript:
    with one_moment():
        thread = own_thread(actor, thread_id)
        return _read(thread, thread.messages.order_by("seq"))


def _read(thread: Thread, rows: Iterable[object]) -> Transcript:
    messages = [Message.model_validate(row) for row in rows]
    bring_up_to_date(thread, messages)
    return Transcript(thread, messages)
