"""An operator's regular expression, on RE2, which never backtracks."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext_lazy as _

from filters.folding import fold
from filters.kinds import Kind, Matcher, Span
from tenants.errors import Invalid

if TYPE_CHECKING:
    from filters.models import Filter

_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_PIECE = re.compile(
    r"""(?P<structure> \(\?P?<\w+> | \(\?[a-zA-Z-]*[:)] | [()|*+?]
                     | \{(?:0|[1-9][0-9]*)(?:,(?:0|[1-9][0-9]*)?)?\} )
      | \[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^]\\])*\]
      | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\. | .""",
    re.VERBOSE | re.DOTALL,
)


def _compile(source: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        return re2.compile(source, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")[:200]
        message = _("This is not a valid pattern: %(cause)s.") % {"cause": cause}
        if re.search(r"\(\?<?[=!]|\\[1-9]", source):
            message += " " + str(_("Lookahead, lookbehind and backreferences are not supported."))
        raise Invalid.field("pattern", message) from None


def _literal(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in fold(text))


def _folded(source: str) -> str:
    """The pattern for folded text, with quoted stretches spelt out."""
    source = _QUOTED.sub(lambda found: found[0] if found[1] is None else _literal(found[1]), source)
    return "".join(sign if sign.isascii() else _literal(sign) for sign in source)


def _unfinished(source: str) -> str:
    """Matches any beginning of a match at the end of the text: each step may meet the end."""
    steps = _PIECE.sub(lambda piece: piece["structure"] or rf"(?:{piece[0]}|\z)", source)
    return rf"(?:{steps})\z"


class Pattern(Matcher):
    """For text that comes whole, where a match may have any length."""

    def __init__(self, source: str) -> None:
        _compile(source)  # So that an error quotes what was typed.
        self._pattern = _compile(_folded(source))
        # An empty match depends only on its two neighbours.
        sides = ("", "a", " ", "\n")
        if any(self._pattern.match(a + b, len(a), len(a)) for a in sides for b in sides):
            message = _("This pattern can match empty text. Make it need at least one character.")
            raise Invalid.field("pattern", message)

    def scan(self, text: str, start: int, final: bool) -> tuple[Sequence[Span], int]:
        if not final:
            return (), start
        return [found.span() for found in self._pattern.finditer(text, start)], len(text)


class StreamedPattern(Pattern):
    """A match is the one that the pattern finds within `longest` characters of its start."""

    def __init__(self, source: str, longest: int) -> None:
        super().__init__(source)
        self._unfinished = _compile(_unfinished(_folded(source)))
        self._longest = longest

    def scan(self, text: str, start: int, final: bool) -> tuple[Sequence[Span], int]:
        spans, longest = [], self._longest
        settled = len(text) if final else self._settled(text, start)
        while start < settled:
            span = _within(self._pattern.search, text, start, start + 2 * longest)
            if not span or span[0] > start + longest:
                start = min(start + longest, settled)
                continue
            if (start := min(span[0], settled)) == settled:
                break
            if span[1] - start > longest:
                span = _within(self._pattern.match, text, start, start + longest)
            if span:
                spans.append(span)
            start = span[1] if span else start + 1
            if start > settled:
                settled = self._settled(text, start)
        return spans, start

    def _settled(self, text: str, start: int) -> int:
        end = len(text)
        span = _within(self._unfinished.search, text, max(start, end - self._longest), end)
        return span[0] if span else end


def _within(look: Any, text: str, start: int, end: int) -> Span | None:
    """RE2 encodes all that it is given, so it gets only the stretch and its two neighbours."""
    offset = max(start - 1, 0)
    found = look(text[offset : end + 1], start - offset, end - offset)
    return (found.start() + offset, found.end() + offset) if found else None


def _build(row: "Filter", streamed: bool) -> list[Matcher]:
    if not row.pattern:
        raise Invalid.field("pattern", _("Enter a pattern."))
    return [StreamedPattern(row.pattern, row.max_length) if streamed else Pattern(row.pattern)]


KIND = Kind("pattern", _("Pattern"), ("pattern", "max_length"), _build)
