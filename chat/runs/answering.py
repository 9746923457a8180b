"""The steps of a run: build the prompt, stream the model's reply, and commit it."""

from datetime import datetime
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from chat.runs import states
from chat.runs.attempt import Attempt
from chat.runs.history import History, history_of
from chat.runs.models import Step
from chat.runs.output import storable
from chat.threads.events import RunState, State
from chat.threads.models import Thread
from chat.threads.services import personal_instructions
from providers import gateway
from providers.conversation import Prompt, Reply, estimate_tokens
from providers.errors import ContextTooLong
from tenants.database import in_database
from tenants.errors import KoinonError

ROOM_FOR_ANSWER_TOKENS = 4096  # unless the agent says how long its answers may be


async def answer(attempt: Attempt) -> None:
    run, output = attempt.run, attempt.output
    history, personal = await in_database(_prepare, attempt)
    output.emit(RunState(run_id=run.id, state=State.RUNNING))
    if run.attempt > 1:
        output.reset(0)
        output.status("RECOVERED", _("The answer was interrupted, and was started again."))

    reply = await _model_step(attempt, history, personal)
    if reply.finish == "length":
        output.status("CUT_SHORT", _("The answer reached its length limit and was cut short."))
    elif not reply.text.strip():
        raise KoinonError(_("The model gave an empty answer. Ask again."), code="EMPTY_ANSWER")
    reply.text, reply.reasoning = storable(reply.text), storable(reply.reasoning)

    def finish(thread: Thread, changes: list[str]) -> None:
        turn = reply.model_dump_json()
        Step(tenant_id=run.tenant_id, run=run, index=0, turn=turn, parts=output.parts).save()
        states.move(thread, run, State.COMPLETED, after=changes)

    await attempt.commit(finish)


def _prepare(attempt: Attempt) -> tuple[History, str]:
    attempt.check()
    history = history_of(attempt.run, attempt.plan.target.context_tokens)
    return history, personal_instructions(attempt.run.thread_id)


async def _model_step(attempt: Attempt, history: History, personal: str) -> Reply:
    plan, run, output = attempt.plan, attempt.run, attempt.output
    today = _today(attempt.actor.time_zone)
    instructions = "\n\n".join(filter(None, (plan.instructions, personal, today)))
    window = plan.target.context_tokens
    for_answer = min(
        plan.max_output_tokens or min(ROOM_FOR_ANSWER_TOKENS, window // 4), window // 2
    )
    history.fit(window - for_answer - estimate_tokens(instructions))
    caller = gateway.Caller(
        tenant_id=run.tenant_id,
        member_id=run.member_id,
        token_id=run.token_id,
        run_id=run.id,
        agent_id=run.agent_id,
        purpose="chat",
    )
    told = False
    while True:
        if history.left_out and not told:
            told = True
            text = _("Earlier messages were left out, because the model can read only so much.")
            output.status("HISTORY_LEFT_OUT", text)
        prompt = Prompt(
            instructions=instructions,
            turns=history.turns,
            temperature=plan.temperature,
            max_output_tokens=plan.max_output_tokens,
        )
        try:
            return await gateway.generate(plan.target, prompt, _Sink(attempt), caller)
        except ContextTooLong:
            # The window is smaller than the operator said.
            if not history.exchanges:
                raise
            history.keep(len(history.exchanges) // 2)


def _today(time_zone: str) -> str:
    zone = ZoneInfo(time_zone or "UTC")
    return f"Today is {datetime.now(zone):%A, %Y-%m-%d}. The user's time zone is {zone.key}."


class _Sink:
    def __init__(self, attempt: Attempt) -> None:
        self._output = output = attempt.output
        self._first_part = output.parts
        self.text, self.reasoning = output.text, output.reasoning

    def arguments(self, index: int, name: str, piece: str) -> None:
        pass

    def retrying(self, error: KoinonError, wait: float) -> None:
        if self._output.parts > self._first_part:
            self._output.reset(self._first_part)
        self._output.status("RETRYING", _("%(cause)s Trying again.") % {"cause": error.detail})
        self._first_part = self._output.parts
