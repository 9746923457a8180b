"""A run's committed steps in a line each. None of a model's prose or reasoning is in them."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.utils.text import Truncator
from pydantic import Field

from chat.audits.records import Record
from chat.runs.history import TURN
from chat.runs.models import Step
from chat.threads.parts import ToolCallPart
from providers.conversation import Question, Reply
from tenants.api.bodies import Shown

SUMMARY_CHARACTERS = 160


class AuditStep(Shown):
    id: UUID
    index: int
    created_at: datetime
    kind: Literal["model", "tool", "check", "answer"] = Field(
        description="`model` asked for tools, `check` refused a selection, `answer` gave one."
    )
    status: Literal["queued", "running", "needs_you", "done", "failed", "outcome_unknown"]
    error: str | None = None
    name: str = Field("", description="The function that was called.")
    label: str = Field("", description="Its tool's name.")
    summary: str = Field("", description="The functions asked for, or what one was given.")
    evidence_ids: list[UUID] = []


def step_shown(record: Record, step: Step) -> AuditStep:
    shown = AuditStep(
        id=step.id, index=step.index, created_at=step.created_at, kind="answer", status="done"
    )
    if step.part is not None:
        shown.kind, shown.status = "tool", "queued"
        # An active run may have added the step since its reply was read.
        for part in record.reply.parts[step.part : step.part + 1]:
            if isinstance(part, ToolCallPart):
                _describe(shown, part, record)
        return shown
    turn = TURN.validate_json(step.turn)
    if isinstance(turn, Question):
        shown.kind, shown.status, shown.error = "check", "failed", "ANSWER_SELECTION_INVALID"
    elif isinstance(turn, Reply) and turn.tool_calls:
        shown.kind = "model"
        shown.summary = _short(", ".join(dict.fromkeys(call.name for call in turn.tool_calls)))
    return shown


def _describe(shown: AuditStep, part: ToolCallPart, record: Record) -> None:
    shown.status, shown.error = part.status, part.error
    shown.name, shown.label, shown.evidence_ids = part.name, part.label, part.evidence_ids
    # Only what was looked up: other arguments can be a model's prose.
    for finding in filter(None, map(record.findings.get, part.evidence_ids[:1])):
        about = (getattr(finding, name, "") for name in ("query", "sql", "topic", "function"))
        shown.summary = _short(next(filter(None, about), ""))


def _short(text: str) -> str:
    return Truncator(" ".join(text.split())).chars(SUMMARY_CHARACTERS)
