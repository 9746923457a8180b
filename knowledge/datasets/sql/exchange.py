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
    # A name, a type and, if it comes from the data, a caption.
    columns: list[tuple[str, str, str]] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    truncated: bool = False
