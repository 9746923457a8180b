"""Finds a quotation in its source. Only white space may differ."""

import regex

# What a quotation must not cut through: a number with its sign and separators, a word in a script
# that has spaces, or one character as people see it.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"(?:(?=[\p{{L}}\p{{N}}])(?![{_UNSPACED}])\X)"
_UNIT = regex.compile(
    rf"(?:(?<![\p{{L}}\p{{N}}])[-\u2212](?=\d))?"
    rf"{_LETTER}(?:{_LETTER}|(?<=\d)[.,](?=\d)|(?<=\p{{L}})-(?=\p{{L}})|['\u2019](?=t\b))*|\X"
)
MOST_PLACES = 200


def locate(quotation: str, source: str, *, widen: bool = True) -> tuple[int, int] | None:
    """Its span in the source.

    "legal" is no quotation of "illegal", nor "5" of "1.5": such a span is widened to the whole
    word or, without `widen`, refused.
    """
    if not (words := quotation.split()):
        return None
    pattern = regex.compile(r"\s+".join(map(regex.escape, words)), cache_pattern=False)
    spans = []
    for match in pattern.finditer(source, overlapped=True):
        spans.append(match.span())
        if len(spans) == MOST_PLACES:
            break
    if not spans:
        return None
    edges = {0, *(unit.end() for unit in _UNIT.finditer(source))}
    if whole := next((span for span in spans if edges.issuperset(span)), None):
        return whole
    if not widen:
        return None
    start, end = spans[0]
    return max(e for e in edges if e <= start), min(e for e in edges if e >= end)
