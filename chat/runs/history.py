"""The branch that leads to a question, as turns for a model."""

from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import Prefetch
from pydantic import TypeAdapter

from chat.agents.plans import Plan
from chat.runs.models import Run, Step
from chat.threads.parts import PARTS, Part, text_of
from providers.conversation import Question, Reply, Turn, estimate_turn
from tenants.actor import Actor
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
class Exchange:
    """A question, with what followed it."""

    parts: list[Part]
    turns: list[Turn]
    runs: list[Run] = field(default_factory=list)


@dataclass
class History:
    earlier: list[Exchange]
    current: Exchange
    run_ids: set[UUID]  # of the whole branch, as far as it was read
    too_long: bool
    withheld: bool

    def fit(self, tokens: int) -> None:
        """Leave out the oldest exchanges, whole, until the rest takes no more than this."""
        room = tokens - sum(map(estimate_turn, self.current.turns))
        for kept, exchange in enumerate(reversed(self.earlier)):
            room -= sum(map(estimate_turn, exchange.turns))
            if room < 0:
                self.keep(kept)
                return

    def keep(self, count: int) -> None:
        self.earlier = self.earlier[len(self.earlier) - count :]
        self.too_long = True

    @property
    def turns(self) -> list[Turn]:
        return [turn for exchange in (*self.earlier, self.current) for turn in exchange.turns]

    @property
    def runs(self) -> list[Run]:
        """Those whose replies the model will read."""
        return [run for exchange in (*self.earlier, self.current) for run in exchange.runs]


def history_of(run: Run, actor: Actor, plan: Plan) -> History:
    rows = query(_BRANCH, [run.question_id, plan.target.context_tokens * BYTES_PER_TOKEN])
    run_ids = {run_id for _, _, run_id, _ in rows if run_id}
    runs: dict[UUID, Run] = {}
    if run_ids:
        steps = Prefetch("steps", Step.objects.of(run.tenant_id).order_by("index"))
        runs = Run.objects.of(run.tenant_id).prefetch_related(steps).in_bulk(run_ids)

    exchanges: list[Exchange] = []
    for _, role, run_id, stored in rows:
        parts = PARTS.validate_json(stored)
        if role == "user":
            exchanges.append(Exchange(parts, [Question(text=text_of(parts))]))
        elif earlier_run := runs.get(run_id):
            exchanges[-1].turns += _reply(list(earlier_run.steps.all()), parts)
            exchanges[-1].runs.append(earlier_run)
        else:
            exchanges[-1].turns.append(Reply(text=text_of(parts)))

    barred = {each.id for each in runs.values() if each.privacy_level > plan.target.privacy_level}
    *earlier, current = exchanges
    allowed = [e for e in earlier if not any(each.id in barred for each in e.runs)]
    if any(each.id in barred for each in current.runs):
        current.turns, current.runs = current.turns[:1], []
    return History(allowed, current, run_ids, rows[0][0] is not None, withheld=bool(barred))


def _reply(steps: list[Step], parts: list[Part]) -> list[Turn]:
    """Its finished steps, then whatever it had written when it was stopped."""
    turns = [TURN.validate_json(step.turn) for step in steps if step.turn]
    unfinished = text_of(parts[max((step.parts for step in steps), default=0) :])
    return [*turns, Reply(text=unfinished)] if unfinished else turns
