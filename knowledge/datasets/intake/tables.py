"""Turns a grid into typed tables in DuckDB, a bounded number of rows at a time."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

from duckdb import DuckDBPyConnection

from knowledge.datasets.cells import literal, quoted
from knowledge.datasets.intake.bodies import Body, survey
from knowledge.datasets.intake.columns import Profile, Reading, Typist, is_missing
from knowledge.datasets.intake.grids import MOST_COLUMNS, Grid, Numbered, Value, text_of
from knowledge.datasets.intake.headers import ROWS_TO_LOOK_AT, Header, read_header, unique_names
from knowledge.datasets.manifests import Column, Table, TableChoices
from knowledge.formats import Unreadable

CELLS_AT_ONCE = 200_000
MOST_TABLES_IN_SHEET = 50
LONGEST_LINE = 2**24


@dataclass
class Plan:
    table: Table
    header: Header
    body: Body
    profiles: dict[int, Profile]
    readings: dict[int, Reading]  # by place in the grid, in the order of the table's columns


def _by_column(rows: Iterable[Numbered]) -> Iterator[list[tuple[Value, ...]]]:
    batch, cells = [], 0
    for _number, row in rows:
        batch.append(row or [""])
        if (cells := cells + len(row)) >= CELLS_AT_ONCE:
            yield list(zip_longest(*batch, fillvalue=""))
            batch, cells = [], 0
    if batch:
        yield list(zip_longest(*batch, fillvalue=""))


def plans(grid: Grid, key: str, choices: Mapping[str, TableChoices]) -> Iterator[Plan]:
    """One for each table in the grid, from the top."""
    start: int | None = 1
    for place in range(1, MOST_TABLES_IN_SHEET + 1):
        table = Table(key=key if place == 1 else f"{key} ({place})", sheet=grid.sheet)
        chosen = choices.get(table.key, TableChoices())
        if grid.names is not None:
            header, body = Header(grid.names, [], [], 0, {}), Body(0)
        elif head := list(islice(Body((start or 1) - 1).rows(grid), ROWS_TO_LOOK_AT)):
            header = read_header(head, chosen.header_row, table)
            body = survey(grid, header, chosen.totals, table)
        else:
            return
        table.steps[:0] = grid.steps
        yield _typed(grid, table, header, body, chosen)
        if not (start := body.end):
            return
    raise Unreadable("TOO_MANY_TABLES", {"count": MOST_TABLES_IN_SHEET})


def _typed(grid: Grid, table: Table, header: Header, body: Body, chosen: TableChoices) -> Plan:
    profiles = {place: Profile() for place in range(len(header.names))}
    for columns in _by_column(body.rows(grid)):
        for place, values in enumerate(columns):
            profiles.setdefault(place, Profile()).add(values)
    written, units = dict(enumerate(header.names)), dict(enumerate(header.units))
    named = {place for place, cell in enumerate(header.cells or header.names) if cell != ""}
    used = [p for p, seen in profiles.items() if p in named or seen.kinds or seen.markers]
    if len(used) > MOST_COLUMNS:
        raise Unreadable("TOO_MANY_COLUMNS", {"count": MOST_COLUMNS})
    names = unique_names({place: written.get(place, "") for place in used})
    typist = Typist(table, {names[p]: profiles[p] for p in used}, chosen.columns, grid.customs)
    readings = {place: typist.reading(name) for place, name in names.items()}
    for place, name in names.items():
        unit = readings[place].unit or units.get(place, "")
        table.columns.append(Column(name=name, type=readings[place].type, unit=unit))
        if header.names and name != written.get(place):
            table.note("NAMED", name, position=place + 1)
    return Plan(table, header, body, profiles, readings)


def write(database: DuckDBPyConnection, name: str, grid: Grid, plan: Plan, scratch: Path) -> None:
    path, table = scratch / "typed.csv", plan.table
    lost: dict[int, Counter[str]] = {place: Counter() for place in plan.readings}

    def converted(place: int, values: tuple[Value, ...]) -> Iterable[str | None]:
        known = {value: plan.readings[place].convert(value) for value in set(values) - {""}}
        if misfits := {v for v, text in known.items() if text is None and not is_missing(v)}:
            lost[place].update(text_of(value)[:80] for value in values if value in misfits)
        return map(known.get, values)

    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for columns in _by_column(plan.body.rows(grid)):
            columns += [("",) * len(columns[0])] * (max(plan.readings) + 1 - len(columns))
            writer.writerows(zip(*(converted(p, columns[p]) for p in plan.readings), strict=True))
    for column, misfits in zip(table.columns, lost.values(), strict=True):
        if misfits:
            table.note("EMPTIED", column.name, count=misfits.total(), text=next(iter(misfits)))

    definitions = ", ".join(f"{quoted(column.name)} {column.type}" for column in table.columns)
    database.execute(f"CREATE TABLE {name} ({definitions})")
    database.execute(
        f"COPY {name} FROM {literal(path)} (AUTO_DETECT false, HEADER false, DELIMITER ',', "
        f"QUOTE '\"', ESCAPE '\"', NEW_LINE '\\n', MAX_LINE_SIZE {LONGEST_LINE})"
    )
