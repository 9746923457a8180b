"""The kinds of filter. A plugin lists its own in its manifest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import UUID

if TYPE_CHECKING:
    from filters.models import Filter

Span = tuple[int, int]
# How many characters before `start` a matcher is shown.
BEHIND = 40


class Matcher:
    """Finds matches in folded text. It is shared between threads, so it keeps no state."""

    # Whether a JSON value is shown with its key before it, as in "phone: ".
    reads_labels = False

    def scan(self, text: str, start: int, final: bool) -> tuple[Sequence[Span], int]:
        """The matches from `start` on that no further text can change, and where certainty ends.

        What lies beyond that place is offered again with more text. If `final`, none will come.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class Kind:
    name: str
    label: Any
    # The filter's fields that it reads.
    fields: tuple[str, ...]
    # Raises `Invalid` for bad settings. Its second argument says if the text may come in pieces.
    build: Callable[["Filter", bool], Sequence[Matcher]]
    # Whether this tenant may use it.
    is_on: Callable[[UUID], bool] = lambda tenant_id: True


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind


def choices() -> list[tuple[str, Any]]:
    return [(kind.name, kind.label) for kind in KINDS.values()]
