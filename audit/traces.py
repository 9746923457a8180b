"""The receipts that calls of `python` and `final_answer` leave."""

import hashlib
from typing import Literal
from uuid import UUID

import orjson
from pydantic import Field

from tenants.api.bodies import Shown

ExecutionStatus = Literal["succeeded", "failed"]
ExecutionState = Literal["ready", "halted"]


class CodeScope(Shown):
    """What the code was allowed to read."""

    collection_ids: list[UUID]
    item_ids: list[UUID]
    file_ids: list[UUID]
    host_functions: list[str]


class CodeFingerprints(Shown):
    """Each is the SHA-256 of a text, or of compact JSON with sorted keys."""

    model_request: str
    tool_schema: str
    arguments: str
    raw_result: str | None = Field(None, description="Null if the sandbox gave none.")
    delivered_value: str | None = Field(None, description="Null unless a model was handed it.")


class CodeReceipt(Shown):
    """It starts out claiming nothing, so that it is true wherever the call breaks off."""

    tool_name: str
    tool_call_id: str
    tenant_id: UUID
    space_id: UUID
    model_call_id: UUID
    result_id: UUID
    scope: CodeScope
    fingerprints: CodeFingerprints
    evidence_ids: list[UUID] = Field([], description="What the code did read.")
    sub_questions: int = 0
    result_kind: Literal["tool_return", "accepted_final", "execution_failure"] = "execution_failure"
    outcome: Literal["accepted", "rejected"] = "accepted"
    execution_status: ExecutionStatus | None = Field(None, description="Null if no code ended.")
    execution_state: ExecutionState = "ready"


class Trace(Shown):
    receipts: list[CodeReceipt]
    may_be_partial: bool


def fingerprint(value: object) -> str:
    if isinstance(value, str):
        return hashlib.sha256(value.encode(errors="replace")).hexdigest()
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()
