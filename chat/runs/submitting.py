"""Stores a question, a pending reply and a queued run. The caller holds the transaction."""

from dataclasses import replace
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from pydantic import Field

from chat.agents.plans import Plan, Way, plan_for
from chat.limits import MAX_MESSAGE_CHARACTERS
from chat.runs import states
from chat.runs.models import Run, Step
from chat.runs.tasks import wake_a_worker
from chat.threads import events, journal
from chat.threads.events import State
from chat.threads.models import Message, Thread
from chat.threads.parts import Part, StatusPart, TextPart
from chat.threads.services import title_from
from filters.chains import Stage, log_hits
from tenants.actor import Actor
from tenants.api.bodies import Body
from tenants.errors import Conflict, Invalid, NotFound, TooLarge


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
    tool_ids: list[UUID] | None = Field(
        None, max_length=100, description="The optional tools to add. Left out, as before."
    )


def set_route(thread: Thread, way: Way, plan: Plan) -> None:
    thread.way, thread.experience_id = way, plan.experience_id
    thread.agent_id = plan.agent_id if way in (Way.AGENT, Way.TRIAL) else None
    thread.tool_ids = list(plan.added_tools)


def submit(actor: Actor, thread: Thread, question: Question, key: bytes, digest: bytes) -> Run:
    _check_text(question)
    plan, notices = _plan(actor.acting_in(thread.space_id), thread, question)
    _make_way(thread)
    now, parent_id = timezone.now(), _parent_id(thread, question)
    if question.has("parent_id") and not question.go_on:
        notices += _already_done(thread, question)

    added = []
    if question.text is not None:
        screened = plan.filters.text(Stage.MESSAGE, question.text)
        notices += [StatusPart(code="FILTERED", text=hit.line) for hit in screened.hits]
        parts: list[Part] = [TextPart(text=screened.value)]
        added.append(
            events.Message(
                id=uuid4(), parent_id=parent_id, role="user", parts=parts, created_at=now
            )
        )
        parent_id = added[0].id
        thread.title = thread.title or title_from(screened.value)
    assert parent_id
    run = _new_run(actor, thread, plan, parent_id)
    run.request_key, run.request_digest, run.opening_parts = key, digest, len(notices)
    added.append(
        events.Message(
            id=run.message_id,
            parent_id=parent_id,
            role="assistant",
            parts=notices,
            created_at=now,
            run_id=run.id,
            state=State.QUEUED,
            answerer=plan.answerer,
        )
    )
    _store(thread, run, added)
    if question.text is not None and screened.hits:
        log_hits(actor, screened.hits, run.id)
    transaction.on_commit(wake_a_worker)
    return run


def _plan(actor: Actor, thread: Thread, question: Question) -> tuple[Plan, list[Part]]:
    route, had = thread.route, set(thread.tool_ids)
    if question.has("experience_id"):
        way = Way.STANDARD if question.experience_id is None else Way.EXPERIENCE
        route = replace(route, way=way, key=question.experience_id)
    if question.tool_ids is not None:
        route = replace(route, tool_ids=frozenset(question.tool_ids))
    plan = plan_for(actor, route)
    if set(question.tool_ids or ()) - {offer.tool.id for offer in plan.offers.values()}:
        raise NotFound(_("One of these tools does not exist, or you may not add it here."))
    set_route(thread, route.way, plan)
    if had == plan.added_tools.keys():
        return plan, []
    text = _("No tools are added any more.")
    if plan.added_tools:
        text = _("Added tools: %(names)s.") % {"names": ", ".join(plan.added_tools.values())}
    return plan, [StatusPart(code="TOOLS_CHANGED", text=text)]


def _make_way(thread: Thread) -> None:
    """A new question cancels a run that is only waiting for the person."""
    if not thread.active_run_id:
        return
    active = Run.objects.of(thread.tenant_id).get(id=thread.active_run_id)
    if active.state != State.WAITING:
        raise Conflict(
            _("This thread is still answering. Wait for it, or stop it."), code="THREAD_BUSY"
        )
    states.move(thread, active, State.CANCELLED)


def _already_done(thread: Thread, question: Question) -> list[Part]:
    """What the replies that this one replaces did outside Koinon."""
    messages = Message.objects.of(thread.tenant_id).filter(thread_id=thread.id)
    if question.text is None:
        questions = messages.filter(id=question.parent_id)
    else:
        questions = messages.filter(parent_id=question.parent_id, role="user")
    sent = Step.objects.of(thread.tenant_id).filter(
        run__thread_id=thread.id, run__question_id__in=questions.values("id"), sent=True
    )
    places = list(sent.order_by("created_at").values_list("run__message_id", "part"))
    if not places:
        return []
    parts = dict(messages.filter(id__in={reply for reply, _ in places}).values_list("id", "parts"))
    names = ", ".join("{label}: {name}".format(**parts[reply][index]) for reply, index in places)
    text = _("An earlier reply to this question already sent: %(calls)s.") % {"calls": names}
    return [StatusPart(code="ALREADY_DONE", text=text)]


def _new_run(actor: Actor, thread: Thread, plan: Plan, question_id: UUID) -> Run:
    return Run(
        tenant_id=actor.tenant_id,
        thread=thread,
        question_id=question_id,
        message_id=uuid4(),
        member_id=thread.owner_id,
        token_id=actor.token_id,
        space_id=thread.space_id,
        language=actor.language or translation.get_language(),
        way=thread.way,
        tool_ids=thread.tool_ids,
        experience_id=plan.experience_id,
        experience_revision=plan.experience_revision,
        agent_id=plan.agent_id,
        agent_revision=plan.agent_revision,
        model_id=plan.target.model_id,
        fingerprint=plan.fingerprint,
    )


def _store(thread: Thread, run: Run, added: list[events.Message]) -> None:
    changes: list[events.Change] = [events.MessageAdded(message=message) for message in added]
    changes.append(events.RunState(run_id=run.id, state=State.QUEUED))
    thread.archived, thread.updated_at = False, run.created_at
    thread.folded = thread.head + len(changes)
    thread.active_run_id, thread.latest_message_id = run.id, run.message_id
    thread.save()
    run.save()
    Message.objects.of(run.tenant_id).bulk_create(
        Message(tenant_id=run.tenant_id, thread=thread, seq=seq, **message.model_dump(mode="json"))
        for seq, message in enumerate(added, thread.head + 1)
    )
    journal.append(thread, journal.encode(changes))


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
