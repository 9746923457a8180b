"""A message's parts as they are read: look-ups folded into one, and its sources listed last."""

from dataclasses import dataclass
from typing import ClassVar

from audit.seals import Seal
from chat.markup.citations import Citations, numbered, verified_html
from chat.threads.events import ACTIVE, Message
from chat.threads.parts import CitationPart, Part, TextPart, ToolCallPart, badge, text_of

LOOKUP_KINDS = ("knowledge", "sql", "python")


@dataclass(frozen=True)
class Retrieved:
    type: ClassVar = "retrieved"
    calls: list[ToolCallPart]


@dataclass(frozen=True)
class Verified:
    type: ClassVar = "seal"
    text: str  # empty if it does not match its seal
    citations: Citations

    @property
    def html(self) -> str:
        return verified_html(self.text, self.citations)

    @property
    def numbered(self) -> str:
        return numbered(self.text, self.citations, verified=True)


@dataclass(frozen=True)
class References:
    type: ClassVar = "citation"
    citations: list[CitationPart]


Arranged = Part | Retrieved | Verified | References


def citations_of(message: Message) -> Citations:
    return {badge(part.number): part for part in message.parts if isinstance(part, CitationPart)}


def arranged(message: Message) -> list[Arranged]:
    parts, citations = message.parts, citations_of(message)
    sealed = any(isinstance(part, Seal) for part in parts)
    shown: list[Arranged] = []
    lookups: list[ToolCallPart] = []
    for part in parts:
        # A call that waits for the person keeps its own card.
        if (
            isinstance(part, ToolCallPart)
            and part.kind in LOOKUP_KINDS
            and part.status != "needs_you"
        ):
            if not lookups:
                shown.append(Retrieved(lookups))
            lookups.append(part)
        elif isinstance(part, Seal):
            if part.holds_for(text := text_of(parts)):
                shown.append(Verified(text, citations))
            elif message.state in ACTIVE:
                return shown
            else:
                return [*shown, Verified("", {})]
        elif not isinstance(part, CitationPart) and not (sealed and isinstance(part, TextPart)):
            shown.append(part)
    if checked := [citation for citation in citations.values() if citation.status == "checked"]:
        shown.append(References(checked))
    return shown
