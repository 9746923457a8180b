"""A run's `rlm_tools` receipts. What became of each result is read from the steps after it."""

from itertools import takewhile

from audit.traces import CodeReceipt, Trace, fingerprint
from chat.runs.models import Run, Step
from chat.threads.events import ACTIVE, State
from providers.conversation import ToolResult


def trace_of(run: Run) -> Trace | None:
    """None if nothing was traced. A call is left out until its fate is known."""
    steps = list(Step.objects.of(run.tenant_id).filter(run=run).order_by("index"))
    active, halted = run.state in ACTIVE, False
    receipts, partial = [], active or run.lost_leases > 0
    for place, step in enumerate(steps):
        if not step.receipt:
            continue
        receipt, later = CodeReceipt.model_validate(step.receipt), steps[place + 1 :]
        broke_off = receipt.outcome == "accepted" and not (receipt.execution_status or step.final)
        if halted := halted or broke_off or receipt.execution_state == "halted":
            receipt.execution_state = "halted"
        siblings = list(takewhile(lambda each: each.part is not None, later))
        if any(each.request_sha256 for each in later):
            receipt.result_kind = "tool_return"
            content = ToolResult.model_validate_json(step.turn).content
            receipt.fingerprints.delivered_value = fingerprint(content)
        elif active:
            continue
        elif run.state != State.COMPLETED:
            partial = True  # A request that was never answered leaves no step.
        elif step.final and not any(each.final for each in siblings):
            receipt.result_kind = "accepted_final"
        if step.final and receipt.result_kind != "accepted_final":
            receipt.outcome = "rejected"
        receipts.append(receipt)
    traced = any(step.receipt for step in steps)
    return Trace(receipts=receipts, may_be_partial=partial) if traced else None
