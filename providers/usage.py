"""Meters each request to a model: reserves under any budgets, then records what it used."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from cachetools import LRUCache
from django.db import Error as DatabaseError
from django.db import transaction

from providers.budgets import spending
from providers.budgets.models import Budget
from providers.conversation import Usage
from providers.models import UsageRecord
from providers.prices import cost_of
from providers.target import Target
from tenants.database import in_database, query

logger = logging.getLogger(__name__)

MAX_TOKENS = 2**40

_budgets: LRUCache[UUID, list[Budget]] = LRUCache(1024)  # by the tenant's stamp


@dataclass(frozen=True)
class Caller:
    tenant_id: UUID
    member_id: UUID | None = None
    token_id: UUID | None = None
    run_id: UUID | None = None
    agent_id: UUID | None = None
    purpose: str = "chat"
    stamp: UUID | None = None  # the tenant's, which saves looking its budgets up
    warn: Callable[[str], None] | None = None  # hears that a budget is nearly used up


class Meter:
    """For one request."""

    def __init__(self, target: Target, caller: Caller) -> None:
        self._target, self._caller = target, caller
        self._hold: spending.Hold | None = None
        self._started = time.monotonic()

    async def reserve(self, most: Callable[[], Usage]) -> bool:
        """Whether a budget applies, so that the request must keep to `most`."""
        caller = self._caller
        budgets = _budgets.get(caller.stamp) if caller.stamp else None
        if budgets is None:
            budgets = await in_database(list, Budget.objects.of(caller.tenant_id))
            if caller.stamp:
                _budgets[caller.stamp] = budgets
        if not budgets:
            return False
        reserving = asyncio.ensure_future(in_database(self._reserve, budgets, most))
        try:
            self._hold = await asyncio.shield(reserving)
        except asyncio.CancelledError:
            [hold] = await asyncio.gather(reserving, return_exceptions=True)
            if isinstance(hold, spending.Hold):
                await in_database(spending.settle, hold.reservation_id, 0, None)
            raise
        if self._hold and self._hold.warning and caller.warn:
            caller.warn(self._hold.warning)
        return self._hold is not None

    async def record(self, usage: Usage, outcome: str) -> None:
        # A Stop that arrives now must not lose the row.
        await asyncio.shield(in_database(self._record, usage, outcome))

    def _reserve(self, budgets: list[Budget], most: Callable[[], Usage]) -> spending.Hold | None:
        applying = spending.budgets_on(budgets, self._caller.member_id, self._caller.token_id)
        return spending.reserve(applying, self._row(most(), "WORKER_LOST")) if applying else None

    def _record(self, usage: Usage, outcome: str) -> None:
        row = self._row(usage, outcome)
        try:
            if not self._hold:
                _insert(row)
                return
            with transaction.atomic():
                _insert(row)
                tokens = row["input_tokens"] + row["output_tokens"]
                spending.settle(self._hold.reservation_id, tokens, row["cost"])
        except DatabaseError:
            # The answer matters more than its record.
            logger.exception("This model call could not be recorded: %s", row)

    def _row(self, usage: Usage, outcome: str) -> dict[str, Any]:
        target, caller = self._target, self._caller
        sent, written = (
            min(max(n, 0), MAX_TOKENS) for n in (usage.input_tokens, usage.output_tokens)
        )
        whose = "tenant_id", "member_id", "token_id", "run_id", "agent_id", "purpose"
        return {name: getattr(caller, name) for name in whose} | {
            "id": uuid4(),
            "model_id": target.model_id,
            "model_label": target.model_label,
            "provider_name": target.provider_name,
            "outcome": outcome,
            "input_tokens": sent,
            "output_tokens": written,
            "estimated": usage.estimated,
            "cost": cost_of(target, Usage(input_tokens=sent, output_tokens=written)),
            "milliseconds": round((time.monotonic() - self._started) * 1000),
        }


def _insert(row: dict[str, Any]) -> None:
    """In SQL, because it is part of every answer's fixed cost."""
    table, marks = UsageRecord._meta.db_table, ", ".join(["%s"] * len(row))
    query(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))  # noqa: S608
