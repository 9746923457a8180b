"""Counts how much of an answer has evidence. It is no measure of whether the answer is right."""

import re

from pydantic import Field

from audit.seals import Seal
from chat.threads.parts import CitationPart, Part, text_of
from tenants.api.bodies import Shown

_BADGE = re.compile(r"⟦(\d{1,9})⟧")
_BADGES_AFTER_STOP = re.compile(r"([.!?。])((?: ?⟦\d{1,9}⟧)+)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|[。\n]")
_FENCE = re.compile(r"^ {0,3}```.*$", re.MULTILINE)
_LETTER = re.compile(r"[^\W\d_]")


class Coverage(Shown):
    statements: int = Field(description="Sentences outside code or, if it is sealed, facts.")
    with_evidence: int = Field(description="Those with a checked citation and no unsupported one.")
    checked_citations: int
    unsupported_citations: int


def coverage_of(parts: list[Part]) -> Coverage:
    citations = [part for part in parts if isinstance(part, CitationPart)]
    checked = {each.number for each in citations if each.status == "checked"}
    if any(isinstance(part, Seal) for part in parts):
        statements = [{each.number} for each in citations]
    else:
        prose = "\n".join(_FENCE.split(text_of(parts))[::2])
        statements = [
            set(map(int, _BADGE.findall(sentence)))
            for sentence in _SENTENCE_END.split(_BADGES_AFTER_STOP.sub(r"\2\1", prose))
            if _LETTER.search(sentence) or _BADGE.search(sentence)
        ]
    return Coverage(
        statements=len(statements),
        with_evidence=sum(bool(numbers) and numbers <= checked for numbers in statements),
        checked_citations=len(checked),
        unsupported_citations=len(citations) - len(checked),
    )
