"""Finds a table's header among the titles, notes and units above its first row."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from knowledge.datasets.intake.columns import kind_of
from knowledge.datasets.intake.grids import Numbered, Row, excerpt, filled, text_of
from knowledge.datasets.intake.numbers import UNIT, read_number
from knowledge.datasets.manifests import Table

ROWS_TO_LOOK_AT = 300
_BRACKETED = re.compile(
    r"[(\[].*[)\]]|-|units?|text|date|count|number|[ymd]{2,4}([-/.][ymd]+)+", re.I
)


@dataclass
class Header:
    names: list[str]  # by position; empty for a column without one
    units: list[str]
    cells: Row  # as written, to know it if it is repeated
    last_row: int  # The data follows this row.
    typed: dict[int, str]  # the columns that mostly hold numbers or dates


def typed_columns(rows: list[Row]) -> dict[int, str]:
    typed = {}
    for place, values in enumerate(zip_longest(*rows, fillvalue="")):
        kinds = Counter(map(kind_of, values))
        del kinds["missing"]
        for kind in ("number", "date"):
            if kinds[kind] and kinds[kind] * 2 >= kinds.total():
                typed[place] = kind
    return typed


def _kinds(row: Row, typed: dict[int, str]) -> list[bool]:
    """For each of its cells in a typed column, whether it is of that type."""
    kinds = ((kind_of(row[place]), kind) for place, kind in typed.items() if place < len(row))
    return [found == kind for found, kind in kinds if found != "missing"]


def holds_data(row: Row, typed: dict[int, str]) -> bool:
    return any(_kinds(row, typed))


def holds_labels(row: Row, typed: dict[int, str]) -> bool:
    """Whether it has words wherever the table has numbers or dates."""
    return bool(kinds := _kinds(row, typed)) and not any(kinds)


def _counts_periods(row: Row, below: list[Row], typed: dict[int, str]) -> bool:
    """Whether its numbers are headings, such as 2024, 2025 or 1, 2, 3."""

    def numbers(row: Row) -> list[float]:
        read = (read_number(row[place]) for place in typed if place < len(row))
        return [float(number.point) for number in read if number and number.point is not None]

    def years(values: list[float]) -> bool:
        return bool(values) and all(1800 <= n <= 2200 and n.is_integer() for n in values)

    def counting(values: list[float]) -> bool:
        return len(values) > 2 and {b - a for a, b in pairwise(values)} == {1}

    return any(
        test(numbers(row)) and not any(test(numbers(other)) for other in below[:3])
        for test in (years, counting)
    )


def _is_units(row: Row, typed: dict[int, str]) -> bool:
    """A word in a column of text makes it a row of data, as in `shirt, L`."""
    cells = {place: text_of(value) for place, value in enumerate(row) if value != ""}
    unknown = [
        p for p, cell in cells.items() if not (UNIT.fullmatch(cell) or _BRACKETED.fullmatch(cell))
    ]
    mostly_known = len(unknown) * 2 <= len(cells) and typed.keys() >= set(unknown)
    return bool(typed) and mostly_known and not holds_data(row, typed)


def _is_groups(row: Row, below: Row) -> bool:
    """Whether it names groups of the columns that `below` names."""
    cells = filled(row)
    spread = len(set(cells)) < len(cells) or "" in row[1 : len(below)] or len(row) < len(below)
    beyond_title = any(value != "" for value in row[2:]) or (row[0] == "" and below[0] != "")
    return spread and (beyond_title or len(set(cells)) < len(cells))


def _find(head: list[Numbered], typed: dict[int, str]) -> int:
    """The place of the header in `head` or, if there is none, -1 minus that of the first row.

    In doubt it is the earlier row, so that no data is lost.
    """
    rows = [row for _number, row in head]
    sizes = [len(filled(row)) for row in rows]
    wide = sorted(sizes)[len(sizes) * 4 // 5]

    def is_preamble(at: int) -> bool:
        comment = text_of(filled(rows[at])[0]).startswith(("#", "```"))
        comment = comment and (sizes[at] < wide or bool(typed and str(rows[at][0])[:2] == "# "))
        return comment or sizes[at] * 2 <= wide

    at = next((at for at in range(len(rows)) if not is_preamble(at)), 0)
    for later in range(at + 1, min(at + 25, len(rows) - 1)):
        if not (holds_labels(rows[later], typed) if typed else sizes[at] < wide):
            continue
        between = rows[at + 1 : later]
        regular = sum(all(_kinds(row, typed) or [False]) for row in between) * 2 > len(between)
        if regular and (sizes[later] <= sizes[at] or sizes[at] > 2):
            break  # That is already a table.
        after_gap = head[later][0] > head[later - 1][0] + 1
        wider = sizes[later] > max(sizes[at:later])
        keyed = str(filled(rows[at])[0]).endswith(":") or kind_of(rows[at][-1]) == "date"
        grouped = bool(typed) and later == at + 1 and _is_groups(rows[at], rows[later])
        titled = wider and (after_gap or (sizes[at] <= 2 and rows[at][0] != ""))
        apart = bool(typed) and (after_gap or keyed) and sizes[later] >= sizes[at]
        units = not (titled or after_gap) and _is_units(rows[later], typed)
        if (titled or grouped or apart) and not units:
            at = later
    if wide == 1 and len(head) > 2 and head[1][0] > head[0][0] + 1 == head[2][0] - 2:
        at = max(at, 1)  # a title above one column
    kinds = _kinds(rows[at], typed)
    mostly_data = sum(kinds) * 2 > len(kinds)
    if not mostly_data or _counts_periods(rows[at], rows[at + 1 :], typed):
        return at
    words = len(kinds) - sum(kinds)
    if at and holds_labels(rows[at - 1], typed) and (sizes[at - 1] > 1 or rows[at - 1][0] == ""):
        return at - 1  # It leaves many columns unnamed.
    return at if words else -at - 1


def read_header(head: list[Numbered], chosen_row: int | None, table: Table) -> Header:
    """`head` is the first rows that are not empty."""
    rows = [row for _number, row in head]
    widest = sorted(len(filled(row)) for row in rows)[len(rows) // 2]
    lower = [row for row in rows[max(1, min(len(rows) // 3, 30)) :] if len(filled(row)) >= widest]
    typed = typed_columns(lower)
    if chosen_row is None:
        at = _find(head, typed)
    else:
        at = next((at for at, (number, _row) in enumerate(head) if number >= chosen_row), 0)
        at = at if chosen_row else -1
        table.note("HEADER_CHOSEN", row=chosen_row)
    if at < 0:
        _note_above(head[: -at - 1], table)
        table.note("NO_HEADER")
        return Header([], [], [], head[-at - 1][0] - 1, typed)

    number, cells = head[at]
    table.header_row = number
    names, above = [" ".join(text_of(cell).split()) for cell in cells], head[:at]
    if (
        at
        and head[at - 1][0] == number - 1
        and _is_groups(rows[at - 1], cells)
        and (grouped := _with_groups(names, rows[at - 1])) != names
    ):
        names, above = grouped, above[:-1]
        table.note("TWO_ROW_HEADER", row=number - 1)
    _note_above(above, table)
    units: list[str] = []
    if at + 2 < len(head) and _is_units(rows[at + 1], typed):
        number, units = head[at + 1][0], [text_of(cell).strip("()[]-") for cell in rows[at + 1]]
        table.note("UNITS_ROW", row=number, text=excerpt(rows[at + 1]))
    return Header(
        names, units, cells, number, typed_columns(rows[at + 1 + bool(units) :][:20]) or typed
    )


def _with_groups(names: list[str], groups: Row) -> list[str]:
    """A group's name is added where a column's own is missing or repeated."""
    joined, group = [], ""
    for name, cell in zip_longest(names, groups, fillvalue=""):
        group = " ".join(text_of(cell).split()) or (group if name else "")
        unclear = not name or names.count(name) > 1
        joined.append(f"{group} {name}".strip() if unclear else name)
    return joined


def _note_above(rows: list[Numbered], table: Table) -> None:
    for number, row in rows[:30]:
        table.note("ROW_ABOVE", row=number, text=excerpt(row))
    if rows[30:]:
        table.note("MORE_ROWS", count=len(rows) - 30)


def unique_names(names: dict[int, str]) -> dict[int, str]:
    """SQL ignores case, so `a` and `A` are the same name."""
    taken: set[str] = set()
    unique = {}
    for place, written in names.items():
        name = stem = written[:200] or f"column_{place + 1}"
        copies = 1
        while name.lower() in taken:
            copies += 1
            name = f"{stem}_{copies}"
        taken.add(name.lower())
        unique[place] = name
    return unique
