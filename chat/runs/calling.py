"""Tool steps: takes each open call along `tools.calls`, and commits at every turn that matters."""

import asyncio
from collections.abc import Callable

from django.db.models import Q

from audit import evidence
from chat.runs.attempt import Attempt
from chat.runs.models import CallState, Step
from chat.runs.progress import Progress
from chat.runs.steps import CallStep
from chat.threads import journal
from chat.threads.models import Thread
from tenants.database import in_database
from tools import calls
from tools.protocol import Call, Context, Outcome

PARALLEL_CALLS = 10


class Calling:
    def __init__(self, attempt: Attempt, progress: Progress) -> None:
        self._attempt, self._progress, self._run = attempt, progress, attempt.run
        self._slots = asyncio.Semaphore(PARALLEL_CALLS)
        # What the model had read when it wrote these calls.
        self._privacy_level = attempt.run.privacy_level

    async def make(self, steps: list[CallStep]) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                for step in steps:
                    group.create_task(self._make(step))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _make(self, step: CallStep) -> None:
        if step.row.state == CallState.SENT:
            await self._end(step, calls.outcome_unknown())
            return
        if not (offer := self._attempt.plan.offers.get(step.part.name)):
            await self._end(step, calls.unknown_tool())
            return
        async with self._slots:
            call = Call(
                id=step.row.id,
                tool=offer.tool,
                function=offer.function,
                arguments=step.part.args,
                context=self._context(),
            )
            consented = step.row.state == CallState.CONSENTED
            writes = not offer.function.read_only
            repeats = writes and not consented and await in_database(self._repeats, step.row)
            if card := await calls.question(offer, call, consented=consented, repeats=repeats):
                step.row.state, step.part.status, step.part.card = (
                    CallState.ASKING,
                    "needs_you",
                    card,
                )
                await self._commit(step)
                return
            step.part.status = "running"
            if writes:
                # Only once this has committed may the request go out, and then never again.
                step.row.state, step.row.sent = CallState.SENT, True
                await self._commit(step)
            else:
                self._attempt.output.emit(step.change(self._run))
            outcome = await calls.perform(offer, call, self._attempt.hits)
        if offer.kind.outside and outcome.findings and self._can_present():
            outcome.text = f"{outcome.text}\n[evidence: {outcome.findings[-1].label}]"
        await self._end(step, outcome, offer.tool.privacy_level)

    def _can_present(self) -> bool:
        return any(offer.tool.kind == "present" for offer in self._attempt.plan.offers.values())

    def _context(self) -> Context:
        run, plan = self._run, self._attempt.plan
        target, offers = plan.target, plan.offers.values()
        run_ids = [run.id, *(earlier.id for earlier in self._progress.history.runs)]
        return Context(
            actor=self._attempt.actor,
            thread_id=run.thread_id,
            run_id=run.id,
            privacy_level=self._privacy_level,
            model_privacy_level=target.privacy_level,
            model_tokens=target.context_tokens,
            verified=plan.verified,
            run_ids=run_ids,
            reach=plan.sources.reach,
            file_ids=run.file_ids,
            tool_names=sorted({offer.tool.name for offer in offers if not offer.is_built_in}),
        )

    def _repeats(self, row: Step) -> bool:
        this_branch = {self._run.id, *self._progress.history.run_ids}
        same = Step.objects.of(row.tenant_id).filter(
            run__thread_id=self._run.thread_id, signature=row.signature, sent=True
        )
        return same.filter(Q(state=CallState.UNKNOWN) | ~Q(run_id__in=this_branch)).exists()

    async def _end(self, step: CallStep, outcome: Outcome, privacy_level: int = 0) -> None:
        run = self._run
        step.end(outcome)
        self._progress.findings += outcome.findings
        # Before the commit, whose check of access must cover what was just read.
        wider = run.has_read(privacy_level, outcome.findings)

        def keep_evidence() -> None:
            if wider:
                run.save_footprint()
            evidence.record(
                outcome.findings,
                tenant_id=run.tenant_id,
                owner_id=run.member_id,
                thread_id=run.thread_id,
                run_id=run.id,
            )

        await self._commit(step, keep_evidence)

    async def _commit(self, step: CallStep, also: Callable[[], None] = lambda: None) -> None:
        def write(thread: Thread, changes: list[str], parts: int) -> None:
            also()
            step.row.parts = parts
            step.row.save()
            # Stored with the row, so that no reader sees a state that the journal lacks.
            journal.append(thread, [*changes, *journal.encode([step.change(self._run)])])

        await self._attempt.commit(write)
