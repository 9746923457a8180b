"""Records what each request to a model used, and for whom."""

import asyncio
import logging
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.db import Error as DatabaseError

from providers.conversation import Usage
from providers.models import UsageRecord
from providers.target import Target
from tenants.database import in_database, query

logger = logging.getLogger(__name__)

MAX_TOKENS = 2**40


@dataclass(frozen=True)
class Caller:
    tenant_id: UUID
    member_id: UUID | None = None
    token_id: UUID | None = None
    run_id: UUID | None = None
    agent_id: UUID | None = None
    purpose: str = "chat"


async def record(
    target: Target, caller: Caller, usage: Usage, outcome: str, seconds: float
) -> None:
    row = vars(caller) | {
        "id": uuid4(),
        "model_id": target.model_id,
        "model_label": target.model_label,
        "provider_name": target.provider_name,
        "outcome": outcome,
        "input_tokens": min(max(usage.input_tokens, 0), MAX_TOKENS),
        "output_tokens": min(max(usage.output_tokens, 0), MAX_TOKENS),
        "estimated": usage.estimated,
        "milliseconds": round(seconds * 1000),
    }
    # A Stop that arrives now must not lose the row.
    await asyncio.shield(in_database(_insert, row))


def _insert(row: dict[str, object]) -> None:
    """In SQL, because it is part of every answer's fixed cost."""
    table, marks = UsageRecord._meta.db_table, ", ".join(["%s"] * len(row))
    try:
        query(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))  # noqa: S608
    except DatabaseError:
        # The answer matters more than its record.
        logger.exception("This model call could not be recorded: %s", row)
