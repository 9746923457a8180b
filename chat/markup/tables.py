"""Paper does not scroll, so a wide table goes on below, with its first column repeated."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

# All in characters.
PAGE_WIDTH = 84
PADDING = 3
NARROWEST = 5
LONGEST_WORD = 20  # Only longer ones may be broken, so that a figure never is.

_WORD = re.compile(r"[^\s\u2e80-\ud7ff]+")  # A line can break anywhere in Chinese.


def fit_to_paper(state: StateCore) -> None:
    if not state.env.get("printing"):
        return
    kept: list[Token] = []
    for token in state.tokens:
        if token.type == "table_open":
            start = len(kept)
        kept.append(token)
        if token.type == "table_close":
            kept[start:] = _cut(kept[start:])
    state.tokens[:] = kept


def _cut(table: list[Token]) -> list[Token]:
    rows: list[list[list[Token]]] = []  # A cell is three tokens: its opening, text and closing.
    for index, token in enumerate(table):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(table[index - 1 : index + 2])
    widths = [max(map(_measure, column)) + PADDING for column in zip(*rows, strict=True)]
    pieces, room = [[0]], PAGE_WIDTH - widths[0]
    for column, width in enumerate(widths[1:], 1):
        if width > room:
            pieces.append([0])
            room = PAGE_WIDTH - widths[0]
        pieces[-1].append(column)
        room -= width

    def wrap(tag: str, inside: list[Token]) -> list[Token]:
        return [Token(f"{tag}_open", tag, 1), *inside, Token(f"{tag}_close", tag, -1)]

    tokens = []
    for columns in pieces:
        head, *body = (wrap("tr", [it for at in columns for it in row[at]]) for row in rows)
        lines = [token for row in body for token in row]
        tokens += wrap("table", wrap("thead", head) + wrap("tbody", lines))
    return tokens


def _measure(cell: list[Token]) -> int:
    """The width that it needs. A cell with a word that must be broken is marked."""
    opening, line, _ = cell
    text = "".join(token.content for token in line.children or ())
    longest = max(map(len, _WORD.findall(text)), default=0)
    if longest > LONGEST_WORD:
        opening.attrJoin("class", "long")
    return min(max(longest, NARROWEST), LONGEST_WORD)
