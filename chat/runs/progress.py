"""Where a run stands: its branch and its finished steps, read afresh by each attempt."""

from dataclasses import dataclass, field

from chat.agents.plans import Plan
from chat.runs.history import TURN, History, history_of
from chat.runs.models import Run, Step
from chat.runs.steps import CallStep
from chat.threads.models import Message
from chat.threads.parts import PARTS, Part
from chat.threads.services import personal_instructions
from providers.conversation import Turn
from tenants.actor import Actor


@dataclass
class Progress:
    history: History
    personal_instructions: str
    steps: list[Step] = field(default_factory=list)
    calls: list[CallStep] = field(default_factory=list)
    parts_shown: int = 0

    @property
    def turns(self) -> list[Turn]:
        return [TURN.validate_json(step.turn) for step in self.steps if step.turn]

    @property
    def open_calls(self) -> list[CallStep]:
        return [call for call in self.calls if call.is_open]

    def parts_kept(self, run: Run) -> int:
        return max([run.opening_parts, *(step.parts for step in self.steps)])

    def reload(self, run: Run, parts: list[Part]) -> None:
        self.steps = list(Step.objects.of(run.tenant_id).filter(run=run).order_by("index"))
        self.calls, self.parts_shown = CallStep.all_in(self.steps, parts), len(parts)


def progress_of(run: Run, actor: Actor, plan: Plan) -> Progress:
    progress = Progress(history_of(run, actor, plan), personal_instructions(run.thread_id))
    progress.parts_shown = run.opening_parts
    if run.attempt > 1:
        reply = Message.objects.of(run.tenant_id).get(id=run.message_id)
        progress.reload(run, PARTS.validate_python(reply.parts))
    return progress
