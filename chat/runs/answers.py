"""A person answers a call that is waiting for them."""

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import JsonValue

from chat.runs import states
from chat.runs.attempt import Withdrawn, standing
from chat.runs.models import CallState, Run
from chat.runs.services import own_run
from chat.runs.steps import CallStep
from chat.runs.tasks import wake_a_worker
from chat.threads import journal
from chat.threads.events import ACTIVE, State
from filters.chains import Hit, log_hits
from tenants import hooks
from tenants.actor import Actor
from tenants.api.bodies import Body
from tenants.errors import Conflict, NotFound
from tools import calls


class ToolAnswer(Body):
    tool_call_id: str
    result: JsonValue
    is_error: bool = False


@transaction.atomic
def answer_call(actor: Actor, run_id: object, answer: ToolAnswer) -> Run:
    """Only the owner can, and only once."""
    thread, run = own_run(actor, run_id)
    if run.state not in ACTIVE:
        raise _not_waiting()
    reply = journal.current(thread, run.message_id)
    steps = CallStep.all_in(list(run.steps.all()), reply.parts)
    step = next((each for each in steps if each.part.tool_call_id == answer.tool_call_id), None)
    if not step:
        raise NotFound
    if step.row.state != CallState.ASKING or not (card := step.part.card):
        raise _not_waiting()
    try:
        offer = standing(run)[1].offers[step.part.name]
    except Withdrawn as withdrawn:
        states.move(thread, run, State.FAILED, error=withdrawn)
        return run

    hits: list[Hit] = []
    if outcome := calls.receive(offer, card, answer.result, answer.is_error, hits):
        step.end(outcome)
    else:
        step.row.state = CallState.CONSENTED if card.kind == "consent" else CallState.QUEUED
        step.part.status = "queued"
    step.part.notes += [hit.line for hit in hits]
    step.row.save()
    journal.append(thread, journal.encode([step.change(run)]))
    log_hits(actor, hits, run.id)
    if card.kind == "consent":
        action = "call.declined" if outcome else "call.approved"
        about = {"run_id": str(run.id), "function": step.part.name}
        hooks.changed(hooks.Change(actor, action, str(step.row.id), card.title, after=about))
    if run.state == State.WAITING and all(each.row.state != CallState.ASKING for each in steps):
        states.move(thread, run, State.QUEUED)
        transaction.on_commit(wake_a_worker)
    return run


def _not_waiting() -> Conflict:
    return Conflict(_("This call is not waiting for an answer any more."), code="NOT_WAITING")
