"""The receipt of what a reply remembered. It is made afresh from the threads, and never stored."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from tenants.api.bodies import Shown


class Memory(Shown):
    """One exchange, as much of it as a model reads."""

    id: UUID = Field(description="That of the run which answered it.")
    thread_id: UUID
    thread_title: str
    message_id: UUID
    created_at: datetime
    question: str
    reply: str
    through_history: bool = Field(False, description="An earlier turn of the thread read it.")


class MemoryReceipt(Shown):
    type: Literal["memory"] = "memory"
    memories: list[Memory]
    forgotten: int = Field(description="How many more there were, which have since been deleted.")
