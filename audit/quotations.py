"""Finds a quotation in its source. Only white space may differ."""

from collections.abc import Iterator
from itertools import chain, islice

import regex

# What a quotation must not cut through: a number with its sign and separators, a word in a script
# that has spaces, or one character as people see it.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"(?:(?=[\p{{L}}\p{{N}}])(?![{_UNSPACED}])\X)"
_GROUPING = r"(?<=\b\d{1,3})[ \u00a0\u202f\u2009'\u2019](?=\d{3}\b)"  # as in 10 000
_UNIT = regex.compile(
    rf"(?:(?<![\p{{L}}\p{{N}}])[-\u2212](?=\d))?"
    rf"{_LETTER}(?:{_LETTER}|(?<=\d)[.,](?=\d)|{_GROUPING}"
    rf"|(?<=\p{{L}})-(?=\p{{L}})|['\u2019](?=t\b))*|\X"
)
_GROUPED, _BREAK = regex.compile(_GROUPING), regex.compile(rf"(?!{_GROUPING}) ")
MOST_PLACES = 200


def locate(quotation: str, source: str, *, widen: bool = True) -> tuple[int, int] | None:
    """Its span in the source.

    "legal" is no quotation of "illegal", nor "5" of "1.5": such a span is widened to the whole
    word or, without `widen`, refused.
    """
    stretches: dict[int, set[int]] = {}

    def edges_near(at: int) -> set[int]:
        # A space outside a number starts a unit, so only the stretch between two need be read.
        start = max(source.rfind(" ", 0, at), 0)
        while start and _GROUPED.match(source, start):
            start = max(source.rfind(" ", 0, start), 0)
        if start not in stretches:
            end = match.start() if (match := _BREAK.search(source, start + 1)) else len(source)
            stretches[start] = {start, *(u.end() for u in _UNIT.finditer(source, start, end))}
        return stretches[start]

    first = None
    places = _as_written(quotation.strip(), source), _spaced_otherwise(quotation.split(), source)
    for span in islice(chain(*places), MOST_PLACES):
        if all(at in edges_near(at) for at in span):
            return span
        first = first or span
    if not (first and widen):
        return None
    start, end = first
    before, after = edges_near(start), edges_near(end)
    return max(e for e in before if e <= start), min(e for e in after if e >= end)


def _as_written(quotation: str, source: str) -> Iterator[tuple[int, int]]:
    """The usual case, which saves compiling a pattern."""
    start = -1
    while quotation and (start := source.find(quotation, start + 1)) >= 0:
        yield start, start + len(quotation)


def _spaced_otherwise(words: list[str], source: str) -> Iterator[tuple[int, int]]:
    if len(words) > 1:
        pattern = regex.compile(r"\s+".join(map(regex.escape, words)), cache_pattern=False)
        yield from (match.span() for match in pattern.finditer(source, overlapped=True))


_GROUP_MARK = regex.compile(r"(?<=\d)[.,'\u00a0\u202f ](?=\d{3}(?!\d))")
_FIGURE = regex.compile(r"(\d+)(?:[.,](\d+))?")


def figures_in(text: str, *, generously: bool = False) -> set[tuple[str, str]]:
    """Each number's whole and decimal digits, however they are grouped.

    `generously` also reads "2019 300" as two numbers, and "1.250" as a decimal.
    """
    readings = [_GROUP_MARK.sub("", text), *([text] if generously else [])]
    found = [pair for reading in readings for pair in _FIGURE.findall(reading)]
    return {(whole.lstrip("0"), decimals.rstrip("0")) for whole, decimals in found}
