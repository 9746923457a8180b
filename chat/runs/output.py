"""What one attempt has written and not yet stored."""

import re
from collections.abc import Callable
from uuid import UUID

from chat.threads.events import Change, MessageReset, PartSet, TextDelta
from chat.threads.parts import Part, ReasoningPart, StatusPart, TextPart

DELTA_CHARACTERS = 16_384
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """PostgreSQL takes no NUL and no lone surrogate, and a batch is shared by strangers."""
    return _UNSTORABLE.sub("\ufffd", text)


class Output:
    """Turns pieces of text into events: one delta per part per tick."""

    def __init__(self, message_id: UUID, parts: int, hurry: Callable[[], None]) -> None:
        self.message_id = message_id
        self.parts = parts
        self.characters = 0
        self._hurry = hurry
        self._changes: list[str] = []
        self._open: type[TextPart | ReasoningPart] | None = None
        self._pieces: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._pieces or self._changes)

    def text(self, piece: str) -> None:
        if self._open is not TextPart:
            self._begin(TextPart)
        self._pieces.append(piece)

    def reasoning(self, piece: str) -> None:
        if self._open is not ReasoningPart:
            self._begin(ReasoningPart)
        self._pieces.append(piece)

    def add(self, part: Part) -> int:
        self.set(self.parts, part)
        self._open = None
        self.parts += 1
        return self.parts - 1

    def set(self, index: int, part: Part) -> None:
        self.emit(PartSet(message_id=self.message_id, part=index, value=part))

    def status(self, code: str, text: str) -> None:
        self.add(StatusPart(code=code, text=storable(text)))

    def reset(self, keep: int) -> None:
        self.emit(MessageReset(message_id=self.message_id, keep=keep))
        self._open, self.parts = None, keep

    def emit(self, change: Change) -> None:
        self._gather()
        self._changes.append(change.model_dump_json())

    def take(self) -> list[str]:
        self._gather()
        changes, self._changes = self._changes, []
        return changes

    def give_back(self, changes: list[str]) -> None:
        self._changes[:0] = changes

    def _begin(self, kind: type[TextPart | ReasoningPart]) -> None:
        self.add(kind())
        self._open = kind
        self._hurry()  # A first token does not wait for the tick.

    def _gather(self) -> None:
        if self._pieces:
            text = storable("".join(self._pieces))
            self._pieces.clear()
            self.characters += len(text)
            for start in range(0, len(text), DELTA_CHARACTERS):
                piece = text[start : start + DELTA_CHARACTERS]
                delta = TextDelta(message_id=self.message_id, part=self.parts - 1, text=piece)
                self._changes.append(delta.model_dump_json())
