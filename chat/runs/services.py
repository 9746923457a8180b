"""Asking a question, and stopping its answer."""

import hashlib
from collections.abc import Callable
from uuid import UUID, uuid4

from django.db import IntegrityError, transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from pydantic import Field

from chat.agents.plans import Plan, Route, Way, plan_for
from chat.limits import MAX_MESSAGE_CHARACTERS
from chat.runs import states
from chat.runs.models import Run
from chat.runs.tasks import wake_a_worker
from chat.threads import events, journal
from chat.threads.events import ACTIVE, State
from chat.threads.models import Folder, Message, Thread
from chat.threads.parts import TextPart
from chat.threads.services import own_thread, title_from
from tenants.actor import Actor
from tenants.api.bodies import Body
from tenants.errors import Conflict, Invalid, KoinonError, TooLarge
from tenants.roles import Permission


class Question(Body):
    client_request_id: str = Field(
        min_length=1, description="Unique per member. A repeat gives the same run."
    )
    text: str | None = Field(None, description="Leave it out to answer `parent_id` again.")
    parent_id: UUID | None = Field(
        None, description="Left out, the latest message. Null starts a new root."
    )
    go_on: bool = Field(False, description="Continue the reply `parent_id`. Send no text.")
    experience_id: str | None = Field(
        None, description="Move the thread to this experience or, with null, to standard chat."
    )


class NewThread(Body):
    experience_id: str | None = None
    agent_id: str | None = None
    trial: bool = Field(False, description="Try an agent that you configure, without a grant.")
    folder_id: UUID | None = None
    question: Question | None = None

    @property
    def route(self) -> Route:
        if self.experience_id is not None and self.agent_id is not None:
            raise Invalid(_("Name an experience or an agent, not both."))
        if self.agent_id is not None:
            return Route(Way.TRIAL if self.trial else Way.AGENT, self.agent_id)
        return Route() if self.experience_id is None else Route(Way.EXPERIENCE, self.experience_id)


def start_thread(actor: Actor, request: NewThread) -> tuple[Thread, Run | None]:
    actor.require(Permission.CHAT_USE)
    route, question = request.route, request.question

    def new_thread() -> Thread:
        thread = Thread(tenant_id=actor.tenant_id, space_id=actor.space_id)
        thread.owner_id = actor.member_id  # type: ignore[assignment]
        if request.folder_id:
            folders = Folder.objects.visible_to(actor).filter(space_id=actor.space_id)
            thread.folder = folders.get_or_not_found(request.folder_id)
        if route.way != Way.STANDARD:
            _set_route(thread, route.way, plan_for(actor, route))
        return thread

    if question is None:
        (thread := new_thread()).save()
        return thread, None
    run = _once(actor, question, _digest(actor.space_id, request), new_thread)
    return run.thread, run


def ask(actor: Actor, thread_id: UUID, question: Question) -> Run:
    def locked_thread() -> Thread:
        return own_thread(actor, thread_id, lock=True)

    return _once(actor, question, _digest(thread_id, question), locked_thread)


@transaction.atomic
def cancel(actor: Actor, run_id: object) -> Run:
    """Takes the run from its worker. What was written so far stays."""
    run = Run.objects.visible_to(actor).get_or_not_found(run_id)
    thread = own_thread(actor, run.thread_id, lock=True)
    run.refresh_from_db()
    if run.state in ACTIVE:
        states.move(thread, run, State.CANCELLED)
    return run


def _once(actor: Actor, question: Question, digest: bytes, thread: Callable[[], Thread]) -> Run:
    """A repeat is rare, so it is looked for only once submitting has failed."""
    key = hashlib.sha256(question.client_request_id.encode()).digest()
    try:
        with transaction.atomic():
            return _submit(actor, thread(), question, key, digest)
    except (IntegrityError, KoinonError):
        runs = Run.objects.of(actor.tenant_id).filter(member_id=actor.member_id, request_key=key)
        if not (earlier := runs.first()):
            raise
    if bytes(earlier.request_digest) != digest:
        raise Conflict(
            _("This client_request_id was already used for a different request."),
            code="REQUEST_ID_REUSED",
        )
    return Run.objects.visible_to(actor).get_or_not_found(earlier.id)


def _digest(place: UUID, body: Body) -> bytes:
    return hashlib.sha256(place.bytes + body.model_dump_json(exclude_unset=True).encode()).digest()


def _set_route(thread: Thread, way: Way, plan: Plan) -> None:
    thread.way, thread.experience_id = way, plan.experience_id
    thread.agent_id = plan.agent_id if way in (Way.AGENT, Way.TRIAL) else None


def _submit(actor: Actor, thread: Thread, question: Question, key: bytes, digest: bytes) -> Run:
    _check_text(question)
    route = thread.route
    if question.has("experience_id"):
        moved_to = question.experience_id
        route = Route() if moved_to is None else Route(Way.EXPERIENCE, moved_to)
    plan = plan_for(actor.acting_in(thread.space_id), route)
    _set_route(thread, route.way, plan)
    if thread.active_run_id:
        raise Conflict(
            _("This thread is still answering. Wait for it, or stop it."), code="THREAD_BUSY"
        )
    now, parent_id = timezone.now(), _parent_id(thread, question)
    added = []
    if question.text is not None:
        parts = [TextPart(text=question.text)]
        added.append(
            events.Message(
                id=uuid4(), parent_id=parent_id, role="user", parts=parts, created_at=now
            )
        )
        parent_id = added[0].id
    assert parent_id
    run = Run(
        tenant_id=actor.tenant_id,
        thread=thread,
        question_id=parent_id,
        message_id=uuid4(),
        member_id=thread.owner_id,
        token_id=actor.token_id,
        space_id=thread.space_id,
        language=actor.language or translation.get_language(),
        request_key=key,
        request_digest=digest,
        way=thread.way,
        experience_id=plan.experience_id,
        experience_revision=plan.experience_revision,
        agent_id=plan.agent_id,
        agent_revision=plan.agent_revision,
        model_id=plan.target.model_id,
        fingerprint=plan.fingerprint,
    )
    added.append(
        events.Message(
            id=run.message_id,
            parent_id=parent_id,
            role="assistant",
            parts=[],
            created_at=now,
            run_id=run.id,
            state=State.QUEUED,
            answerer=plan.answerer,
        )
    )
    changes: list[events.Change] = [events.MessageAdded(message=message) for message in added]
    changes.append(events.RunState(run_id=run.id, state=State.QUEUED))

    thread.title = thread.title or title_from(question.text or "")
    thread.archived = False
    thread.updated_at, thread.folded = now, thread.head + len(changes)
    thread.active_run_id, thread.latest_message_id = run.id, run.message_id
    thread.save()
    run.save()
    Message.objects.of(actor.tenant_id).bulk_create(
        Message(tenant_id=actor.tenant_id, thread=thread, seq=seq, **message.model_dump())
        for seq, message in enumerate(added, thread.head + 1)
    )
    journal.append(thread, journal.encode(changes))
    transaction.on_commit(wake_a_worker)
    return run


def _check_text(question: Question) -> None:
    text = question.text
    if text is None and question.parent_id:
        return
    if not text or text.isspace():
        raise Invalid(_("The message is empty."), code="EMPTY_MESSAGE")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise TooLarge(
            _("The message has %(size)d characters, and the limit is %(limit)d.")
            % {"size": len(text), "limit": MAX_MESSAGE_CHARACTERS},
            code="MESSAGE_TOO_LONG",
        )
    if "\0" in text:
        raise Invalid.field("text", _("It holds a NUL character, which cannot be stored."))


def _parent_id(thread: Thread, question: Question) -> UUID | None:
    if not question.has("parent_id"):
        return thread.latest_message_id
    if question.parent_id is None:
        return None
    messages = Message.objects.of(thread.tenant_id).filter(thread_id=thread.id).only("role")
    parent = messages.get_or_not_found(question.parent_id)
    if question.go_on:
        if question.text is not None or parent.role != "assistant":
            raise Invalid.field("go_on", _("To continue, name a reply and send no text."))
    elif question.text is None and parent.role != "user":
        raise Invalid.field("parent_id", _("To answer again, name the question."))
    elif question.text is not None and parent.role != "assistant":
        raise Invalid.field("parent_id", _("A question follows a reply, not another question."))
    return parent.id
