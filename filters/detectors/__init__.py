"""What detectors share. Every repetition in their expressions is bounded, so cost is linear."""

import re
from collections.abc import Callable, Iterator, Sequence

from filters.kinds import Matcher, Span

# Follows a match's first character: no letter or digit is before it, save an escape such as \n.
# Putting that character first lets the engine skip quickly to the places worth trying.
FIRST = r"(?<![0-9A-Za-z].)"
FIRST_OR_ESCAPED = rf"(?:{FIRST}|(?<=\\[nrt].))"
_DIGITS = re.compile("[0-9]+")


class Detector(Matcher):
    """A match is `opening`, which takes one character, and then `rest`.

    `unfinished` takes the place of `rest`, up to the end of the text, wherever more text could
    change the verdict. `confirm` returns where a candidate really ends, or 0 to reject it.
    """

    def __init__(
        self,
        *,
        opening: str,
        rest: str,
        unfinished: str,
        confirm: Callable[[re.Match[str]], int] = re.Match.end,
        reads_labels: bool = False,
    ) -> None:
        self._whole = re.compile(f"{opening}(?:{rest})").search
        self._growing = re.compile(rf"{opening}(?:(?:{unfinished})\Z(?P<open>)|{rest})").search
        self._confirm = confirm
        self.reads_labels = reads_labels

    def scan(self, text: str, start: int, final: bool) -> tuple[Sequence[Span], int]:
        search = self._whole if final else self._growing
        spans: list[Span] = []
        while found := search(text, start):
            if found.lastgroup == "open":
                return spans, found.start()
            if end := self._confirm(found):
                spans.append((found.start(), end))
            start = end or found.start() + 1
        return spans, len(text)


def readings(found: re.Match[str]) -> Iterator[tuple[str, int]]:
    """The candidate up to each group of digits, longest first: other numbers may follow it."""
    for group in reversed(list(_DIGITS.finditer(found[0]))):
        yield found[0][: group.end()], found.start() + group.end()


def digits_of(text: str) -> str:
    return "".join(_DIGITS.findall(text))
