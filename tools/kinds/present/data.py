"""The values of a Table, Chart or Fact: typed by the model, or read out of evidence.

`web/src/cards/data.ts` reads the same evidence in the same way.
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from audit.findings import Finding, ToolReply
from audit.queries import Query
from tools.kinds.present import components as c

MAX_SERIES = 8
MAX_POINTS = 1000
MAX_ROWS = 10_000
MAX_KEYS = 200  # of a list of objects, each of which could bring new ones
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


class Unreadable(ValueError):
    """Its message tells the model what the evidence does hold."""


@dataclass
class Grid:
    columns: list[str]
    rows: list[list[Any]]

    def only(self, names: list[str]) -> "Grid":
        if unknown := [name for name in names if name not in self.columns]:
            raise Unreadable(f"There is no column {unknown[0]!r}, only {self.columns[:40]}.")
        places = [self.columns.index(name) for name in names]
        return Grid(names, [[row[place] for place in places] for row in self.rows])


def number_in(cell: object) -> float | None:
    """Exact decimals arrive as text."""
    if isinstance(cell, bool) or not _NUMBER.fullmatch(str(cell)):
        return None
    return number if abs(number := float(str(cell))) < 1e100 else None


def grid_for(component: c.Tabular, finding: Finding | None) -> Grid:
    if not (finding and component.source):
        grid = Grid(component.columns, component.rows or [])
    else:
        grid = _grid(_at(finding, component.source.path))
        if component.columns:
            grid = grid.only(component.columns) if grid.rows else Grid(component.columns, [])
    if isinstance(component, c.Chart) and grid.rows:
        _check_series(grid, component.variant)
    return grid


def value_for(fact: c.Fact, finding: Finding | None) -> Any:
    if not (finding and fact.source):
        return fact.value
    value = _at(finding, fact.source.path)
    if not isinstance(value, dict | list | Grid):
        return value
    if isinstance(value, dict):
        raise Unreadable(f"The path must end at one value. This holds {list(value)[:40]}.")
    grid = _grid(value)
    grid = grid.only([fact.column]) if fact.column else grid
    if fact.row > len(grid.rows):
        raise Unreadable(f"There are only {len(grid.rows)} rows.")
    if len(grid.columns) != 1:
        raise Unreadable(f"Name one column of {grid.columns[:40]}.")
    return grid.rows[fact.row - 1][0]


def is_typed(component: c.Fact | c.Tabular, finding: Finding | None) -> bool:
    """A model can also type values into its SQL, and select them."""
    if not isinstance(finding, Query):
        return finding is None
    named = component.columns if isinstance(component, c.Tabular) else [component.column]
    return any(
        not each.from_data and (each.name in named or not any(named)) for each in finding.columns
    )


def _at(finding: Finding, pointer: str) -> Any:
    if isinstance(finding, Query) and finding.status == "completed":
        numeric = [column.numeric for column in finding.columns]
        rows = [list(map(_exactly, row, numeric)) for row in finding.rows]
        return Grid([column.name for column in finding.columns], rows)
    if not isinstance(finding, ToolReply):
        raise Unreadable("Only a tool's reply or the rows of a query that succeeded can be shown.")
    value: Any = finding.value
    if pointer and not pointer.startswith("/"):
        raise Unreadable('The path must be a JSON Pointer, such as "/items/0/total".')
    for escaped in pointer.split("/")[1:]:
        step = escaped.replace("~1", "/").replace("~0", "~")
        inside = value if isinstance(value, dict) else {}
        if isinstance(value, list):
            inside = {str(place): item for place, item in enumerate(value)}
        if step not in inside:
            raise Unreadable(f"There is no {step!r} on this path, only {list(inside)[:40]}.")
        value = inside[step]
    return value


def _exactly(cell: Any, is_numeric: bool) -> Any:
    is_figure = is_numeric and isinstance(cell, str) and number_in(cell) is not None
    return Decimal(cell) if is_figure else cell


def _grid(value: Any) -> Grid:
    if isinstance(value, Grid):
        return value
    if isinstance(value, dict) and not any(isinstance(v, dict | list) for v in value.values()):
        return Grid(["name", "value"], [list(pair) for pair in value.items()])
    if not isinstance(value, list):
        keys = f" This holds {list(value)[:40]}." if isinstance(value, dict) else ""
        raise Unreadable(f"The path must end at a list.{keys}")
    if len(value) > MAX_ROWS:
        raise Unreadable(f"At most {MAX_ROWS} rows can be shown.")
    if not all(isinstance(item, dict) for item in value):
        return Grid(["#", "value"], [[place, item] for place, item in enumerate(value, 1)])
    names = list({name: None for item in value for name in item})[:MAX_KEYS]
    return Grid(names, [[item.get(name) for name in names] for item in value])


def _check_series(grid: Grid, variant: str) -> None:
    most = 1 if variant in ("pie", "sparkline") else MAX_SERIES
    if not 1 <= len(grid.columns) - 1 <= most:
        wanted = "one series" if most == 1 else f"1 to {most} series"
        raise Unreadable(f"Name a column of labels, then {wanted}, of {grid.columns[:40]}.")
    if len(grid.rows) > MAX_POINTS:
        raise Unreadable(f"A chart has at most {MAX_POINTS} rows. Group them first.")
    for row in grid.rows:
        for name, cell in zip(grid.columns[1:], row[1:], strict=True):
            if cell is not None and (number := number_in(cell)) is None:
                raise Unreadable(f"The column {name!r} must hold numbers, not {str(cell)[:40]!r}.")
            if cell is not None and variant == "pie" and (number or 0) < 0:
                raise Unreadable("A pie cannot show a negative number.")
