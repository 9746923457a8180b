"""Finds TeX formulas in Markdown, and leaves prices alone. The rules are those of web/src."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

# Each is (displayed, pattern). The bounds keep text that is full of unclosed openers linear.
_FORMS = (
    (True, re.compile(r"\$\$([^$`]{1,2000})\$\$")),
    (True, re.compile(r"\\\[(?!\w+\\\])([^`]{1,2000}?)\\\]", re.ASCII)),
    (False, re.compile(r"\\\(([^`]{1,500}?)\\\)")),
    # As in Pandoc, the signs hug the formula and touch no word outside it.
    (
        False,
        re.compile(r"(?<![\w$])\$(?!\s)((?:\\.|[^$`\\\n]){1,500})(?<!\s)\$(?![\w$])", re.ASCII),
    ),
)
_CLOSERS = {"$$": "$$", "\\[": "\\]"}


def inline(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    for display, pattern in _FORMS:
        if (found := pattern.match(state.src, state.pos)) and found.end() <= state.posMax:
            if not silent:
                token = state.push("maths", "math", 0)
                token.content, token.meta = found[1], {"display": display}
            state.pos = found.end()
            return True
    return False


def block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula over several lines, some of which could be read as a list or an underline."""
    opener = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
    closer = _CLOSERS.get(opener.strip())
    if not closer or state.is_code_block(start):
        return False
    if silent:
        return True
    line, closed = start + 1, False
    while line < end and not closed and not state.isEmpty(line):
        closed = state.getLines(line, line + 1, 0, False).strip().endswith(closer)
        line += 1
    source = state.getLines(start + 1, line, state.blkIndent, False).strip()
    token = state.push("maths", "math", 0)
    token.content, token.meta = source[:-2] if closed else source, {"display": True}
    token.map, state.line = [start, line], line
    return True
