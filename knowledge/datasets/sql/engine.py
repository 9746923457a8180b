"""Runs a checked query in a DuckDB that holds the tables it names, read-only, and no others."""

import logging
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

import duckdb

from knowledge.datasets.cells import Cell, first_rows, literal, quoted
from knowledge.datasets.sql.derivation import derived_columns
from knowledge.datasets.sql.exchange import Answer, Stored
from knowledge.datasets.sql.guard import Refused, check

MOST_CHARACTERS = 2**20
VERSION = duckdb.__version__

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # Its warnings quote the SQL.


def _blank() -> duckdb.DuckDBPyConnection:
    settings = (
        "autoinstall_known_extensions",
        "autoload_known_extensions",
        "python_enable_replacements",
    )
    database = duckdb.connect(config={"temp_directory": "", **dict.fromkeys(settings, False)})
    return database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


# A locked database cannot be given other tables, and making one takes longer than a small query.
_maker = ThreadPoolExecutor(1)
_spares: list[Future[duckdb.DuckDBPyConnection]] = []


@lru_cache(maxsize=1)
def _connect(tables: tuple[tuple[str, Stored], ...], mebibytes: int) -> duckdb.DuckDBPyConnection:
    database = _spares.pop().result() if _spares else _blank()
    files = {path: f"s{n}" for n, path in enumerate({table.path for _name, table in tables})}
    statements = [f"ATTACH {literal(path)} AS {alias} (READ_ONLY)" for path, alias in files.items()]
    statements += [
        f"CREATE VIEW {quoted(name)} AS FROM {files[table.path]}.{table.name}"
        for name, table in tables
    ]
    statements += [f"SET memory_limit = '{mebibytes}MiB'"]
    statements += ["SET enable_external_access = false", "SET lock_configuration = true"]
    return database.execute(";".join(statements))


def inspect(sql: str, names: list[str]) -> Answer:
    """What it would read, without running it."""
    try:
        return Answer(VERSION, read=check(sql, names)[1])
    except Refused as refusal:
        return Answer(VERSION, refusal=refusal.args)


def run(sql: str, tables: Mapping[str, Stored], rows: int, mebibytes: int) -> Answer:
    query, read = check(sql, tables)
    answer = Answer(VERSION, read=read)
    try:
        database = _connect(tuple((name, tables[name]) for name in sorted(read)), mebibytes)
        # The engine's own parser has the last word on what this is.
        if [each.type for each in database.extract_statements(sql)] != [
            duckdb.StatementType.SELECT
        ]:
            return Answer(VERSION, refusal=("SQL_NOT_SELECT", ""))
        relation = database.sql(sql)
        found = first_rows(relation, rows + 1)
    except duckdb.OutOfMemoryException:
        answer.failure = "MEMORY_LIMIT", ""
    except duckdb.Error as error:
        message = str(error)
        for table in tables.values():
            message = message.replace(table.path, "")
        answer.failure = "SQL_FAILED", message
    else:
        answer.rows = found[: min(rows, _fitting(found))]
        answer.truncated = len(answer.rows) < len(found)
        schema = {name: tables[name].columns for name in read}
        derived = derived_columns(query, schema, answer.rows, relation.columns)
        answer.columns = list(zip(relation.columns, map(str, relation.types), derived, strict=True))
    if not _spares:
        _spares.append(_maker.submit(_blank))
    return answer


def _fitting(rows: list[list[Cell]]) -> int:
    room = MOST_CHARACTERS
    for count, row in enumerate(rows):
        if (room := room - sum(len(cell) + 3 if isinstance(cell, str) else 8 for cell in row)) < 0:
            return count
    return len(rows)
