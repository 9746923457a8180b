"""The branch that leads to a question, as turns for a model."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from pydantic import TypeAdapter

from chat.runs.models import Run, Step
from chat.threads.parts import PARTS, Part, text_of
from providers.conversation import Question, Reply, Turn, estimate_turn
from tenants.database import query

TURN = TypeAdapter[Turn](Turn)

# Walks up from the question, and stops once the text alone is more than the model could take.
_BRANCH = """
WITH RECURSIVE branch AS (
    SELECT id, parent_id, role, run_id, parts, seq, 0::bigint AS bytes
    FROM chat_message WHERE id = %s
    UNION ALL
    SELECT m.id, m.parent_id, m.role, m.run_id, m.parts, m.seq, b.bytes + (
        SELECT coalesce(sum(octet_length(p->>'text')), 0) + 12
        FROM jsonb_array_elements(m.parts) p WHERE p->>'type' = 'text')
    FROM branch b, LATERAL (SELECT * FROM chat_message WHERE id = b.parent_id LIMIT 1) m
    WHERE b.bytes < %s OR b.role = 'assistant'
)
SELECT parent_id, role, run_id, parts::text FROM branch ORDER BY seq
"""
BYTES_PER_TOKEN = 3  # as `estimate_tokens` counts


@dataclass
class History:
    exchanges: list[list[Turn]]  # earlier questions, each with what followed it
    current: list[Turn]  # the last question, with what has followed it so far
    left_out: bool

    def fit(self, tokens: int) -> None:
        """Leave out the oldest exchanges, whole, until the rest takes no more than this."""
        room = tokens - sum(map(estimate_turn, self.current))
        for kept, exchange in enumerate(reversed(self.exchanges)):
            room -= sum(map(estimate_turn, exchange))
            if room < 0:
                self.keep(kept)
                return

    def keep(self, count: int) -> None:
        self.exchanges = self.exchanges[len(self.exchanges) - count :]
        self.left_out = True

    @property
    def turns(self) -> list[Turn]:
        return [turn for exchange in (*self.exchanges, self.current) for turn in exchange]


def history_of(run: Run, context_tokens: int) -> History:
    rows = query(_BRANCH, [run.question_id, context_tokens * BYTES_PER_TOKEN])
    steps: dict[UUID, list[Step]] = defaultdict(list)
    if run_ids := [run_id for _, _, run_id, _ in rows if run_id]:
        for step in Step.objects.of(run.tenant_id).filter(run_id__in=run_ids).order_by("index"):
            steps[step.run_id].append(step)

    exchanges: list[list[Turn]] = []
    for _, role, run_id, stored in rows:
        parts = PARTS.validate_json(stored)
        if role == "user":
            exchanges.append([Question(text=text_of(parts))])
        else:
            exchanges[-1] += _reply(steps[run_id], parts)
    return History(exchanges[:-1], exchanges[-1], left_out=rows[0][0] is not None)


def _reply(steps: list[Step], parts: list[Part]) -> list[Turn]:
    """Its finished steps, then whatever it had written when it was stopped."""
    turns = [TURN.validate_json(step.turn) for step in steps]
    unfinished = text_of(parts[steps[-1].parts if steps else 0 :])
    return [*turns, Reply(text=unfinished)] if unfinished else turns
