"""Lets DuckDB read a large, regular CSV file by itself, in the types that its first rows have.

Every value is still checked. At the first that those rows did not foretell, this gives up, and the
file is read row by row like a small one.
"""

import re
from collections.abc import Mapping

import duckdb

from knowledge.datasets.cells import literal, quoted
from knowledge.datasets.intake.bodies import TOTAL
from knowledge.datasets.intake.columns import Profile, Reading
from knowledge.datasets.intake.delimited import Delimited
from knowledge.datasets.intake.tables import plans
from knowledge.datasets.manifests import Table, TableChoices
from knowledge.formats import Unreadable

FROM_BYTES = 4 * 2**20
SAMPLE_ROWS = 2000
# These hold for the whole file if they hold for its start. The others count or quote rows.
_GENERAL = {"SEPARATOR", "ROW_ABOVE", "UNITS_ROW", "TWO_ROW_HEADER", "NAMED", "CODES", "NO_HEADER"}
_GENERAL |= {"DECIMAL_COMMA", "DAY_FIRST", "MONTH_FIRST", "MISSING_MARKERS"}
_IRREGULAR = "error('irregular')"


def read_directly(
    database: duckdb.DuckDBPyConnection,
    name: str,
    source: Delimited,
    key: str,
    choices: Mapping[str, TableChoices],
) -> Table | None:
    try:
        plan, *others = plans(source.grid(SAMPLE_ROWS), key, choices)
    except (Unreadable, ValueError):
        return None
    table, header = plan.table, plan.header
    if others or table.questions or {step.code for step in table.steps} - _GENERAL:
        return None
    if any(f"{source.separator} " in line for line in _lines(source)):
        return None  # DuckDB does not see a quotation mark that follows a space.
    values = [_value(f"c{p}", each, plan.profiles[p]) for p, each in plan.readings.items()]
    if None in values:
        return None

    places = range(len(plan.profiles))
    first = min(plan.readings)
    labels = [p for p in list(plan.readings)[:3] if plan.readings[p].type == "VARCHAR"]
    # A total or a note usually has the first cell, or leaves it empty.
    doubts = [f"c{p} IS NOT NULL" for p in places if p not in plan.readings]
    doubts += [f"regexp_full_match(c{p}, {literal(TOTAL)})" for p in labels[:1]]
    if header.cells and len(labels) == len(plan.readings):
        doubts.append(f"c{first} = {literal(header.cells[first])}")
    columns = ", ".join(f"c{place}: 'VARCHAR'" for place in places)
    selected = (f"{v} AS {quoted(c.name)}" for v, c in zip(values, table.columns, strict=True))
    try:
        database.execute(
            f"CREATE TABLE {name} AS SELECT {', '.join(selected)} "  # noqa: S608 - all is quoted
            f"FROM read_csv({literal(source.path)}, auto_detect = false, header = false, "
            f"skip = {header.last_row}, delim = {literal(source.separator)}, quote = '\"', "
            f"escape = '\"', compression = 'none', columns = {{{columns}}}) "
            f"WHERE CASE WHEN {' OR '.join(doubts) or 'false'} THEN {_IRREGULAR} "
            f"ELSE {' OR '.join(f'c{place} IS NOT NULL' for place in places)} END"
        )
    except duckdb.Error:
        return None
    if _ends_oddly(database, name):
        database.execute(f"DROP TABLE {name}")
        return None
    for step in table.steps:
        if step.code == "MISSING_MARKERS":
            step.code = "UNCOUNTED_MARKERS"
            del step.values["count"]
    return table


def _lines(source: Delimited) -> list[str]:
    """The first lines, with nothing between their quotation marks."""
    with source.path.open(encoding="utf-8") as file:
        return re.sub(r'"[^"]*"', '""', file.read(2**16)).splitlines()[:-1]


def _ends_oddly(database: duckdb.DuckDBPyConnection, name: str) -> bool:
    """Whether the last row has more gaps than those above it, as a total or a note has."""
    table = database.table(name)
    ((count,),) = table.count("*").fetchall()
    tail = table.filter(f"rowid >= {count - 200}").project("COLUMNS(*) IS NULL").fetchall()
    return len(tail) < 2 or (any(tail[-1]) and tail[-1] not in tail[:-10])


def _value(cell: str, reading: Reading, profile: Profile) -> str | None:
    """SQL that reads the cell exactly as `reading` would, or fails."""
    type = reading.type
    if type == "VARCHAR":
        if not profile.kinds:
            return f"CASE WHEN {cell} IS NOT NULL THEN {_IRREGULAR} END::VARCHAR"
        cleaned = f"replace(replace(nfc_normalize({cell}), chr(160), ' '), chr(0), '')"
        untidy = f"{cell} < '!' OR suffix({cell}, ' ') OR strlen({cell}) <> length({cell})"
        trimmed = f"nullif(trim({cleaned}, E' \\t\\r\\n'), '')"
        return f"CASE WHEN {untidy} THEN {trimmed} ELSE {cell} END"
    example = profile.examples.get(profile.kind, "")
    pattern, cast = "", f"{cell}::{type}"
    mark = "," if reading.convention == "comma" else "."
    number = f"replace({cell}, ',', '.')::{type}" if mark == "," else cast
    if type == "BIGINT":
        pattern = "-?(0|[1-9][0-9]*)"
    elif decimals := re.fullmatch(r"DECIMAL\(18,([1-9]\d*)\)", type):
        pattern, cast = f"-?(0|[1-9][0-9]*)([{mark}][0-9]{{1,{decimals[1]}}})?", number
    elif type == "DOUBLE":
        pattern, cast = f"-?(0|[1-9][0-9]{{0,14}})([{mark}][0-9]+)?(e[-+]?[0-9]+)?", number
    elif type == "BOOLEAN":
        pattern = "(?i)true|false"
    elif type == "DATE" and (written := re.fullmatch(r"\d\d?([-/.])\d\d?\1\d{4}", example)):
        parts = ["%d", "%m", "%Y"] if reading.convention == "day_first" else ["%m", "%d", "%Y"]
        pattern = f"[{written[1]}]".join([r"\d\d?", r"\d\d?", r"\d{4}"])
        cast = f"strptime({cell}, {literal(written[1].join(parts))})::DATE"
    elif type == "DATE":
        pattern = r"\d{4}-\d\d-\d\d"
    elif type == "TIMESTAMP":
        pattern = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?"
    if not pattern or not re.fullmatch(pattern, example):
        return None
    markers = ", ".join(map(literal, ["", *profile.markers]))
    return (
        f"CASE WHEN regexp_full_match({cell}, {literal(pattern)}) THEN {cast} "
        f"WHEN {cell} NOT IN ({markers}) THEN {_IRREGULAR} END"
    )
