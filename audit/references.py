"""The marks with which a model refers to evidence, and the check of each against that evidence.

[ref:3fa91c:2]  [ref:3fa91c:2 "exact words"]  [ref:b7c2d0:1:total]
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from audit.findings import Fact, Finding
from audit.quotations import locate

OPENING = "[ref:"
MAX_MARK_CHARACTERS = 4000
_MARK = re.compile(r'\[ref:([^\]"“\n]{0,200})(?:\]|["“](.*?)["”]\s?\])', re.DOTALL)
_UNFINISHED = re.compile(r'\[ref:[^\]"“\n]{0,200}(?:["“].*)?', re.DOTALL)
_BROKEN = re.compile(r"\[ref:[\w:]*")


@dataclass(frozen=True)
class Mark:
    reference: str
    quotation: str | None = None


@dataclass(frozen=True)
class Checked:
    fact: Fact
    words: str  # the source's own, or the value; empty for a bare reference to a passage


class Unsupported(Exception):
    """Its message is for the model."""


def reference(finding: Finding, locator: object) -> str:
    return f"{OPENING}{finding.label}:{locator}]"


class MarkReader:
    """Splits streamed text into prose and marks, the same however it was cut."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, piece: str, *, last: bool = False) -> Iterator[str | Mark]:
        text, at, self._held = self._held + piece, 0, ""
        while (start := text.find(OPENING, at)) >= 0:
            yield text[at:start]
            end = start + MAX_MARK_CHARACTERS
            if match := _MARK.match(text, start, end):
                yield Mark(match[1].strip(), match[2])
            elif not last and len(text) < end and _UNFINISHED.fullmatch(text, start):
                self._held = text[start:]
                return
            else:
                match = _BROKEN.match(text, start)
                assert match
                yield Mark("")
            at = match.end()
        start = text.rfind("[", at)
        if not last and start >= 0 and OPENING.startswith(text[start:]):
            text, self._held = text[:start], text[start:]
        yield text[at:]


def marks_in(text: str) -> list[Mark]:
    return [piece for piece in MarkReader().feed(text, last=True) if isinstance(piece, Mark)]


def check(mark: Mark, findings: Iterable[Finding]) -> Checked:
    label, _, locator = mark.reference.partition(":")
    facts = (finding.fact(locator) for finding in findings if finding.label == label)
    if not (fact := next(filter(None, facts), None)):
        raise Unsupported(f"There is no fact {OPENING}{mark.reference}].")
    if fact.is_value:
        if mark.quotation not in (None, fact.text):
            raise Unsupported(f"{OPENING}{mark.reference}] has another value. Do not quote it.")
        return Checked(fact, fact.text)
    if mark.quotation is None:
        return Checked(fact, "")
    # Models escape the quotation marks inside a quotation, or do not.
    for written in (mark.quotation, mark.quotation.replace('\\"', '"')):
        if span := locate(written, fact.text):
            return Checked(fact, fact.text[span[0] : span[1]])
    raise Unsupported(
        f"The quotation for {OPENING}{mark.reference}] is not one unbroken, exact piece of it."
    )
