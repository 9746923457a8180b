"""Text as filters see it: look-alike characters made plain, and invisible ones left out."""

import re
import unicodedata
from bisect import bisect_right

_INVISIBLE = (
    r"\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    r"\U000e0000-\U000e01ef"
)
# No script needs more in a row. Without a limit, a stream of them would be held for ever.
_FLOOD = re.compile(f"([{_INVISIBLE}]{{32}})[{_INVISIBLE}]+")
_HIDDEN = re.compile(f"[{_INVISIBLE}]")
_PLAIN = {
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([*range(0x2010, 0x2014), 0x2212], "-"),
    **dict.fromkeys([0x2018, 0x2019], "'"),
    **{code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
}
_ODD = re.compile(rf"[{''.join(map(chr, _PLAIN))}\ud800-\udfff{_INVISIBLE}]|[^\D0-9]")


def _plain(found: re.Match[str]) -> str:
    character = found[0]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if "\ud800" <= character <= "\udfff":
        return "\ufffd"
    return _PLAIN.get(ord(character), "")


def fold(text: str) -> str:
    """One character for each visible one."""
    return text if text.isascii() else _ODD.sub(_plain, text)


class Gaps:
    """Finds places of the folded text in an original that has invisible characters."""

    def __init__(self, original: str) -> None:
        self.original = _FLOOD.sub(r"\1", original)
        hidden = _HIDDEN.finditer(self.original)
        self._places = [found.start() - before for before, found in enumerate(hidden)]

    def start(self, place: int) -> int:
        return place + bisect_right(self._places, place)

    def end(self, place: int) -> int:
        return self.start(place - 1) + 1
