"""Tries a filter, saved or not, on a sample. Nothing is stored or logged."""

from dataclasses import dataclass

from filters.chains import Blocked, Chain, Stage
from filters.models import Filter

LONGEST_SAMPLE = 20_000


@dataclass(frozen=True)
class Trial:
    text: str | None  # None if it was blocked
    matches: int
    line: str


def try_filter(row: Filter, sample: str) -> Trial:
    # Output is the one stage with a longest match, so it is the one that can surprise.
    stage = Stage.OUTPUT if Stage.OUTPUT in row.stages else Stage(row.stages[0])
    text: str | None
    try:
        text, hits = Chain([row]).text(stage, sample)
    except Blocked as blocked:
        text, hits = None, blocked.hits
    return Trial(text, hits[0].count, hits[0].line) if hits else Trial(text, 0, "")
