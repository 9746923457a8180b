"""A run alternates model steps and tool steps, and commits each before it starts the next."""

import orjson
from django.utils.translation import gettext as _

from chat.limits import MAX_CALLS, MAX_MODEL_STEPS
from chat.runs import states
from chat.runs.attempt import Attempt
from chat.runs.calling import Calling
from chat.runs.models import CallState, Step
from chat.runs.progress import Progress, progress_of
from chat.runs.speaking import Speech, call_part
from chat.runs.steps import CallStep, signature
from chat.threads import journal
from chat.threads.events import RunState, State
from chat.threads.models import Thread
from providers.conversation import Reply, ToolCall
from tenants.database import in_database
from tenants.errors import KoinonError
from tenants.text import storable
from tools import calls


async def answer(attempt: Attempt) -> None:
    progress = await in_database(_prepare, attempt)
    _begin(attempt, progress)
    while True:
        if ready := [c for c in progress.open_calls if c.row.state != CallState.ASKING]:
            await Calling(attempt, progress).make(ready)
        elif progress.open_calls:
            if await _wait(attempt, progress):
                return
        else:
            speech = Speech(attempt, progress)
            reply = await speech.make()
            if not reply.tool_calls:
                await _finish(attempt, progress, reply)
                return
            await _queue_calls(attempt, progress, reply, speech.call_parts)


def _prepare(attempt: Attempt) -> Progress:
    attempt.check()
    progress = progress_of(attempt.run, attempt.actor, attempt.plan)
    attempt.run.inherit(progress.history.runs)
    return progress


def _begin(attempt: Attempt, progress: Progress) -> None:
    run, output = attempt.run, attempt.output
    output.emit(RunState(run_id=run.id, state=State.RUNNING))
    output.parts = progress.parts_shown
    if (kept := progress.parts_kept(run)) < output.parts:
        output.reset(kept)
        output.status("RECOVERED", _("The answer was interrupted, and was started again."))
    if progress.history.withheld and not progress.steps:
        text = _("Earlier messages were left out, because they drew on more than this answer may.")
        output.status("HISTORY_WITHHELD", text)


def _model_step(attempt: Attempt, progress: Progress, reply: Reply) -> Step:
    run, index = attempt.run, len(progress.steps)
    step = Step(tenant_id=run.tenant_id, run=run, index=index, turn=reply.model_dump_json())
    progress.steps.append(step)
    return step


async def _finish(attempt: Attempt, progress: Progress, reply: Reply) -> None:
    if reply.finish == "length":
        text = _("The answer reached its length limit and was cut short.")
        attempt.output.status("CUT_SHORT", text)
    elif not (reply.text.strip() or progress.calls):
        raise KoinonError(_("The model gave an empty answer. Ask again."), code="EMPTY_ANSWER")
    step = _model_step(attempt, progress, reply)

    def write(thread: Thread, changes: list[str], parts: int) -> None:
        step.parts = parts
        step.save()
        states.move(thread, attempt.run, State.COMPLETED, after=changes)

    await attempt.commit(write)


async def _queue_calls(
    attempt: Attempt, progress: Progress, reply: Reply, shown: dict[int, int]
) -> None:
    model_steps = len(progress.steps) - len(progress.calls) + 1
    if model_steps >= MAX_MODEL_STEPS or len(progress.calls) + len(reply.tool_calls) > MAX_CALLS:
        detail = _("The assistant used tools too many times without answering. Ask more narrowly.")
        raise KoinonError(detail, code="STEP_LIMIT")
    steps = await in_database(lambda: [_call_step(attempt, progress, c) for c in reply.tool_calls])
    rows = [_model_step(attempt, progress, reply)]
    for position, step in enumerate(steps):
        step.row.index = len(progress.steps)
        progress.steps.append(step.row)
        rows.append(step.row)
        if position in shown:
            step.row.part = shown[position]
            attempt.output.emit(step.change(attempt.run))
        else:
            step.row.part = attempt.output.add(step.part)

    def write(thread: Thread, changes: list[str], parts: int) -> None:
        for row in rows:
            row.parts = parts
        Step.objects.of(thread.tenant_id).bulk_create(rows)
        journal.append(thread, changes)

    await attempt.commit(write)


def _call_step(attempt: Attempt, progress: Progress, call: ToolCall) -> CallStep:
    """Off the loop, since a large schema takes a while. It rewrites `call` as it may be stored."""
    run, offer = attempt.run, attempt.plan.offers.get(call.name)
    screening = calls.screen(offer, storable(call.arguments), attempt.hits)
    call.id, call.name = storable(call.id), storable(call.name)
    call.arguments = orjson.dumps(screening.arguments).decode()
    row = Step(tenant_id=run.tenant_id, run=run, state=CallState.QUEUED, provider_call_id=call.id)
    # Some providers number their calls afresh at each step, and an answer must fit only one.
    taken = any(other.part.tool_call_id == call.id for other in progress.calls)
    step = CallStep(row, call_part(str(row.id) if taken else call.id, call.name, offer))
    step.part.args = screening.arguments
    if screening.refusal:
        step.end(screening.refusal)
    elif offer:
        row.signature = signature(offer, screening.arguments)
    progress.calls.append(step)
    return step


async def _wait(attempt: Attempt, progress: Progress) -> bool:
    """Lets go of the run, unless the person has answered in the meantime."""

    def write(thread: Thread, changes: list[str], parts: int) -> bool:
        journal.append(thread, changes)
        progress.reload(attempt.run, journal.current(thread, attempt.run.message_id).parts)
        if waits := {call.row.state for call in progress.open_calls} == {CallState.ASKING}:
            states.move(thread, attempt.run, State.WAITING)
        return waits

    return await attempt.commit(write)
