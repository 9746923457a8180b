"""One worker's hold on one run: its access, its unstored output, and its fenced commits."""

import asyncio
import logging
from collections.abc import Callable
from typing import TypeVar

from django.db import Error as DatabaseError
from django.utils.translation import gettext as _

from chat.agents.models import Agent, Experience
from chat.agents.plans import Plan, plan_for
from chat.runs import leases, states
from chat.runs.models import Run
from chat.runs.output import Output
from chat.threads.events import State
from chat.threads.journal import Fence
from chat.threads.models import Thread
from tenants.actor import Actor, for_member
from tenants.database import in_database
from tenants.errors import Conflict, KoinonError

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Withdrawn(KoinonError):
    """The run may not go on. Nothing more of it is stored, not even what is buffered."""


class Attempt:
    actor: Actor
    plan: Plan

    def __init__(self, run: Run, hurry: "Callable[[Attempt], None]") -> None:
        self.run = run
        self.output = Output(run.message_id, 0, lambda: hurry(self))
        self.fence: Fence | None = None  # set once access has been checked
        self.task: asyncio.Task[None] | None = None
        self.verdict: KoinonError | None = None
        # Whoever has taken changes out of the output holds this until they are stored.
        self.storing: asyncio.Future[None] | None = None

    def check(self) -> None:
        """Read the asker's rights and the configuration afresh. Runs on a database thread."""
        run = self.run
        try:
            actor = for_member(run.member_id, run.token_id).acting_in(run.space_id)
            plan = plan_for(actor, run.route)
        except KoinonError as error:
            if isinstance(error, Conflict) or self._was_deleted():
                raise _configuration_changed() from None
            detail = _("You no longer have access to what was answering this question.")
            raise Withdrawn(detail, code="ACCESS_REVOKED") from None
        if plan.fingerprint != run.fingerprint:
            raise _configuration_changed()
        self.actor, self.plan = actor, plan
        self.fence = Fence(run.id, run.attempt, actor.stamp)

    def _was_deleted(self) -> bool:
        model = Experience if self.run.experience_id else Agent
        return not model.objects.of(self.run.tenant_id).filter(id=self.run.route.key).exists()

    def interrupt(self, verdict: KoinonError | None = None) -> None:
        """Fail the run with a verdict or, without one, just let go of it."""
        if self.task and not self.task.cancelling():
            self.verdict = verdict
            self.task.cancel()

    async def commit(self, write: Callable[[Thread, list[str]], T], *, checked: bool = True) -> T:
        """Run `write` behind the fence, with the locked thread and the changes not yet stored."""

        def transact(changes: list[str]) -> T:
            with leases.holding(self.run) as thread:
                if checked:
                    self.check()
                return write(thread, changes)

        while self.storing:
            await asyncio.shield(self.storing)
        self.storing = storing = asyncio.get_running_loop().create_future()
        try:
            return await in_database(transact, self.output.take())
        finally:
            self.storing = None
            storing.set_result(None)

    async def release(self, state: State, error: KoinonError | None = None) -> None:
        """End or requeue the run. If that fails, its lease runs out and the sweeper steps in."""
        keep = not isinstance(error, Withdrawn)

        def write(thread: Thread, changes: list[str]) -> None:
            states.move(thread, self.run, state, error=error, after=changes if keep else ())

        try:
            await self.commit(write, checked=keep)
        except Withdrawn as withdrawn:
            await self.release(State.FAILED, withdrawn)
        except leases.LeaseLost:
            pass
        except DatabaseError as failure:
            logger.warning("Run %s could not be released: %s", self.run.id, type(failure).__name__)


def _configuration_changed() -> Withdrawn:
    return Withdrawn(
        _("An operator changed this assistant while it was answering. Ask again."),
        code="CONFIGURATION_CHANGED",
    )
