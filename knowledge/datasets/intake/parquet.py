"""Parquet: its own types are kept, but for the columns that a person has corrected."""

# ruff: noqa: S608 - names and paths are quoted

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import duckdb

from knowledge.datasets.cells import is_numeric, literal, quoted
from knowledge.datasets.intake.grids import MOST_COLUMNS, Grid, Numbered, tidy
from knowledge.datasets.intake.tables import plans, write
from knowledge.datasets.manifests import Column, Table, TableChoices
from knowledge.formats import Unreadable


def read_parquet(
    database: duckdb.DuckDBPyConnection,
    name: str,
    path: Path,
    table: Table,
    chosen: TableChoices,
    scratch: Path,
) -> Table:
    source = f"read_parquet({literal(path)}, hive_partitioning = false)"
    relation = database.sql(f"FROM {source}")
    types = dict(zip(relation.columns, map(str, relation.types), strict=True))
    if len(types) > MOST_COLUMNS:
        raise Unreadable("TOO_MANY_COLUMNS", {"count": MOST_COLUMNS})
    table.note("OWN_TYPES")
    select = f"SELECT * FROM {source}"
    if corrected := [c for c in types if c in chosen.columns and chosen.columns[c].type]:

        def rows() -> Iterator[Numbered]:
            texts = ", ".join(f"coalesce({quoted(c)}::VARCHAR, '')" for c in corrected)
            reader = database.cursor().execute(f"SELECT {texts} FROM {source}")
            numeric = [is_numeric(types[column]) for column in corrected]
            for number, row in enumerate(iter(reader.fetchone, None), 1):
                pairs = zip(row, numeric, strict=True)
                yield number, [Decimal(v) if n and v[-1:].isdigit() else tidy(v) for v, n in pairs]

        grid = Grid(rows, names=corrected)
        (plan,) = plans(grid, table.key, {table.key: chosen})
        write(database, "corrected", grid, plan, scratch)
        table.steps += plan.table.steps
        table.questions = plan.table.questions
        replaced = ", ".join(f"corrected.{quoted(c)} AS {quoted(c)}" for c in corrected)
        select = f"SELECT own.* REPLACE ({replaced}) FROM {source} own POSITIONAL JOIN corrected"
    database.execute(f"CREATE TABLE {name} AS {select}; DROP TABLE IF EXISTS corrected")
    made = database.table(name)
    table.columns = [
        Column(name=c, type=str(t)) for c, t in zip(made.columns, made.types, strict=True)
    ]
    return table
