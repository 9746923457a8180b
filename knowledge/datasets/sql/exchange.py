"""What passes between Koinon and the process that runs its queries."""

from dataclasses import dataclass, field
from typing import NamedTuple

from knowledge.datasets.cells import Cell


class Stored(NamedTuple):
    path: str  # of its snapshot
    name: str  # inside that
    columns: tuple[str, ...]


@dataclass
class Answer:
    version: str
    read: list[str] = field(default_factory=list)
    # Each is a code, and the words or the message that go with it.
    refusal: tuple[str, ...] = ()
    failure: tuple[str, ...] = ()
    columns: list[tuple[str, str, bool]] = field(default_factory=list)  # name, type, from the data
    rows: list[list[Cell]] = field(default_factory=list)
    truncated: bool = False
