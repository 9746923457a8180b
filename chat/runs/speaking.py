"""A model step: builds the prompt, and streams the reply into the run's output."""

from datetime import datetime
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from chat.runs.attempt import Attempt
from chat.runs.output import Sieve
from chat.runs.progress import Progress
from chat.threads.parts import Part, ToolCallPart
from filters.chains import Screen, Stage
from providers import gateway
from providers.conversation import Prompt, Reply, estimate_prompt
from providers.errors import ContextTooLong
from tenants.errors import KoinonError
from tenants.text import storable
from tools.offers import Offer

ROOM_FOR_ANSWER_TOKENS = 4096  # unless the agent says how long its answers may be


class Speech:
    """One model step. It is the gateway's sink."""

    def __init__(self, attempt: Attempt, progress: Progress) -> None:
        self._attempt, self._progress, self._output = attempt, progress, attempt.output
        self._first_part = 0
        self._screens: list[Screen] = []
        self.text, self.reasoning = self._output.text, self._output.reasoning
        # The part of each call whose arguments are shown as they come.
        self.call_parts: dict[int, int] = {}

    async def make(self) -> Reply:
        self._output.sieves_for = self._sieves_for
        try:
            reply = await self._generate()
            self._output.close()
        finally:
            self._output.break_off()
            self._attempt.hits += [hit for screen in self._screens for hit in screen.hits]
        if self._output.refusal:
            raise self._output.refusal
        return self._as_shown(reply)

    def arguments(self, index: int, name: str, piece: str) -> None:
        offer = self._attempt.plan.offers.get(name)
        if not offer or not offer.kind.shows_progress or offer.filters.sees(Stage.ARGUMENTS):
            return
        if index not in self.call_parts:
            self.call_parts[index] = self._output.add(call_part("", name, offer))
        self._output.extend(self.call_parts[index], piece)

    def retrying(self, error: KoinonError, wait: float) -> None:
        if self._output.parts > self._first_part:
            self._output.reset(self._first_part)
        self._output.status("RETRYING", _("%(cause)s Trying again.") % {"cause": error.detail})
        self._first_part = self._output.parts
        self.call_parts.clear()

    async def _generate(self) -> Reply:
        attempt, history = self._attempt, self._progress.history
        plan, window = attempt.plan, attempt.plan.target.context_tokens
        instructions = plan.instructions, self._progress.personal_instructions, _today(attempt)
        prompt = Prompt(
            instructions="\n\n".join(filter(None, instructions)),
            turns=(own_turns := self._progress.turns),
            functions=[offer.for_model for offer in plan.offers.values()],
            privacy_level=attempt.run.privacy_level,
            temperature=plan.temperature,
            max_output_tokens=plan.max_output_tokens,
        )
        for_answer = plan.max_output_tokens or min(ROOM_FOR_ANSWER_TOKENS, window // 4)
        history.fit(window - min(for_answer, window // 2) - estimate_prompt(prompt))
        while True:
            if history.too_long:
                text = _("Earlier messages were left out, because the model can read only so much.")
                attempt.say_once("HISTORY_LEFT_OUT", text)
            prompt.turns = [*history.turns, *own_turns]
            self._first_part = self._output.parts
            try:
                return await gateway.generate(plan.target, prompt, self, attempt.caller("chat"))
            except ContextTooLong:
                # The window is smaller than the operator said.
                if not history.earlier:
                    raise
                history.keep(len(history.earlier) // 2)

    def _sieves_for(self, part: Part) -> list[Sieve]:
        filters = self._attempt.plan.filters
        if not filters.sees(Stage.OUTPUT):
            return []
        self._screens.append(screen := filters.stream(Stage.OUTPUT))
        return [screen]

    def _as_shown(self, reply: Reply) -> Reply:
        """The journal, too, must not hold what a filter took out."""
        written = reply.text, reply.reasoning
        reply.text, reply.reasoning = map(storable, written)
        if any(screen.hits for screen in self._screens):
            filters = self._attempt.plan.filters
            reply.text = filters.text(Stage.OUTPUT, reply.text).value
            reply.reasoning = filters.text(Stage.OUTPUT, reply.reasoning).value
        if (reply.text, reply.reasoning) != written:
            reply.replay = None  # Its signatures were for other words.
        return reply


def call_part(key: str, name: str, offer: Offer | None) -> ToolCallPart:
    name = storable(name)[:200]
    if not offer:
        return ToolCallPart(tool_call_id=key, name=name, label=name)
    return ToolCallPart(
        tool_call_id=key,
        name=name,
        label=offer.tool.name,
        kind=offer.tool.kind,
        read_only=offer.function.read_only,
    )


def _today(attempt: Attempt) -> str:
    zone = ZoneInfo(attempt.actor.time_zone or "UTC")
    return f"Today is {datetime.now(zone):%A, %Y-%m-%d}. The user's time zone is {zone.key}."
