"""A run's side of analysis in Python: its limits, its host calls and its receipts."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from audit.findings import Printout
from audit.traces import CodeFingerprints, CodeReceipt, CodeScope, fingerprint
from chat.agents.plans import Plan
from chat.runs.attempt import Attempt
from chat.runs.models import Step
from chat.runs.progress import Progress
from chat.runs.steps import CallStep
from providers import gateway
from providers.conversation import Prompt, Question
from tenants.errors import KoinonError
from tools import calls
from tools.kinds.python.functions import BEHIND, PYTHON, HostFunctions
from tools.kinds.python.sandbox import Refusal
from tools.offers import Offer
from tools.protocol import Outcome

KIND = "python"
MAX_SUB_ANSWER_TOKENS = 1024
SUB_INSTRUCTIONS = "Answer briefly, from the text that you are given. A program reads your answer."
VARIABLES_GONE = "[The analysis was interrupted, and the variables of earlier calls are gone.]"


def open_receipt(attempt: Attempt, step: CallStep, model_step: Step) -> None:
    run, plan = attempt.run, attempt.plan
    step.row.receipt = CodeReceipt(
        tool_name=step.part.name,
        tool_call_id=step.row.provider_call_id,
        tenant_id=run.tenant_id,
        space_id=run.space_id,
        model_call_id=model_step.id,
        result_id=step.row.id,
        scope=_scope(attempt),
        fingerprints=CodeFingerprints(
            model_request=model_step.request_sha256,
            tool_schema=fingerprint(plan.offers[step.part.name].for_model.model_dump()),
            arguments=fingerprint(step.part.args),
        ),
        outcome="accepted" if step.is_open else "rejected",
    ).model_dump(mode="json")


def _scope(attempt: Attempt) -> CodeScope:
    plan = attempt.plan
    return CodeScope(
        collection_ids=sorted(plan.sources.reach.collection_ids),
        item_ids=sorted(plan.sources.reach.item_ids),
        file_ids=attempt.run.file_ids,
        host_functions=[name for name, behind in BEHIND.items() if _built_in(plan, behind)],
    )


def _built_in(plan: Plan, name: str) -> Offer | None:
    """An operator's tool can have the same name, and code must never reach that."""
    offer = plan.offers.get(name)
    return offer if offer and offer.is_built_in else None


class Analysis:
    """One call of `python` or `final_answer`. `make` takes a host call along the one path."""

    def __init__(
        self,
        attempt: Attempt,
        progress: Progress,
        step: CallStep,
        make: Callable[[Offer, dict[str, str], "Analysis"], Awaitable[Outcome]],
    ) -> None:
        self._attempt, self._progress, self.step, self._make = attempt, progress, step, make
        self._earlier = [
            CodeReceipt.model_validate(call.row.receipt)
            for call in progress.calls
            if call.row.receipt and call.row.index < step.row.index
        ]
        self.receipt = CodeReceipt.model_validate(step.row.receipt)
        self.receipt.scope = _scope(attempt)
        halted = any(each.execution_state == "halted" for each in self._earlier)
        self.receipt.execution_state = "halted" if halted else "ready"
        # Not the call's failure but the run's, such as a lost lease.
        self._breakdown: Exception | None = None

    def refusal(self) -> KoinonError | None:
        """Why the call is not made."""
        runs_code, most = self.step.part.name == PYTHON, settings.KOINON_PYTHON_CALLS
        if self._progress.final:
            error = KoinonError(_("The answer has already been given."), code="ALREADY_ANSWERED")
        elif runs_code and self.receipt.execution_state == "halted":
            detail = _("The sandbox was halted. Answer with what you have.")
            error = KoinonError(detail, code="SANDBOX_HALTED")
        elif runs_code and sum(each.tool_name == PYTHON for each in self._earlier) >= most:
            detail = _("Python may run %(most)d times in one answer. Answer with what you have.")
            error = KoinonError(detail % {"most": most}, code="TOO_MANY_ITERATIONS")
            self.receipt.execution_state = "halted"
        else:
            return None
        self.receipt.outcome = "rejected"
        return error

    async def execute(self, code: str) -> Outcome:
        progress, receipt = self._progress, self.receipt
        gone = not progress.has_run_code and any(each.execution_status for each in self._earlier)
        progress.has_run_code = True
        functions = HostFunctions(self._request, self._screened)
        receipt.execution_state = "halted"  # unless it comes back
        execution = await progress.sandbox.run(code, functions.by_name())
        receipt.execution_status, receipt.execution_state = execution.status, execution.state
        receipt.fingerprints.raw_result = fingerprint(execution.text)
        lines = [VARIABLES_GONE * gone, execution.text or "[No output.]"]
        error = None if execution.status == "succeeded" else "PYTHON_ERROR"
        if execution.state == "halted":
            error = "SANDBOX_HALTED"
            lines.append("[The sandbox was halted. Answer with what you have.]")
        return Outcome(text="\n".join(filter(None, lines)), error=error, final=functions.answer)

    async def ask(self, question: str) -> str:
        attempt, most = self._attempt, settings.KOINON_SUB_QUESTIONS
        if sum(each.sub_questions for each in (*self._earlier, self.receipt)) >= most:
            detail = _("One answer may ask %(most)d sub-questions.") % {"most": most}
            raise KoinonError(detail, code="TOO_MANY_SUB_QUESTIONS")
        self.receipt.sub_questions += 1
        prompt = Prompt(
            instructions=SUB_INSTRUCTIONS,
            turns=[Question(text=question)],
            max_output_tokens=MAX_SUB_ANSWER_TOKENS,
            privacy_level=attempt.run.privacy_level,
        )
        caller = attempt.caller("sub_question")
        return (await gateway.generate(attempt.plan.target, prompt, None, caller)).text

    def close(self, outcome: Outcome) -> None:
        """Output can quote sources, so it is evidence: reading it again takes access to them."""
        if self._breakdown:
            raise self._breakdown
        if self.receipt.execution_status and outcome.text and outcome.value is None:
            run = self._attempt.run
            printout = Printout(
                id=self.receipt.result_id,
                text=outcome.text,
                source_ids=run.item_ids,
                privacy_level=run.privacy_level,
            )
            outcome.findings.append(printout)
            outcome.value = {"output_id": str(printout.id)}

    def note(self) -> None:
        self.receipt.evidence_ids = [*self.step.part.evidence_ids]
        self.step.row.receipt = self.receipt.model_dump(mode="json")

    async def _request(self, name: str, arguments: dict[str, str]) -> Outcome:
        if not (offer := _built_in(self._attempt.plan, name)):
            raise Refusal("UNKNOWN_TOOL: Nothing in this question's scope can be read that way.")
        try:
            outcome = await self._make(offer, arguments, self)
        except Exception as error:
            self._breakdown = error
            raise
        if outcome.error:
            raise Refusal(calls.text_of(outcome))
        return outcome

    async def _screened(self, name: str, value: Any) -> Any:
        try:
            return await asyncio.to_thread(calls.as_result, self._attempt.plan.offers[name], value)
        except KoinonError as error:
            raise Refusal(f"{error.code}: {error.detail}") from None
