"""Reads an uploaded file into a DuckDB database. It runs in a confined process, without Django."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path

import duckdb

from knowledge.datasets.cells import first_rows
from knowledge.datasets.intake import direct
from knowledge.datasets.intake.delimited import in_utf8, open_delimited
from knowledge.datasets.intake.grids import Grid
from knowledge.datasets.intake.parquet import read_parquet
from knowledge.datasets.intake.records import json_lines
from knowledge.datasets.intake.tables import plans, write
from knowledge.datasets.manifests import Manifest, Step, Table, TableChoices
from knowledge.formats import Unreadable

SAMPLE_ROWS = 20
SAMPLE_CHARACTERS = 200
ONLY_TABLE = "table"


def import_file(
    source: Path, format: str, target: Path, choices: Mapping[str, TableChoices], mebibytes: int
) -> Manifest:
    """The tables become `t0`, `t1` and so on in `target`, whose folder is used for scratch."""
    manifest = Manifest(format=format, engine=f"DuckDB {duckdb.__version__}", tables=[])
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{mebibytes}MiB",
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    try:
        with duckdb.connect(target, config=config) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            for table in _Import(database, target.parent, choices, manifest).tables(source):
                stored = database.table(f"t{len(manifest.tables)}")
                ((table.rows,),) = stored.count("*").fetchall()
                table.sample = [
                    [cell[:SAMPLE_CHARACTERS] if isinstance(cell, str) else cell for cell in row]
                    for row in first_rows(stored, SAMPLE_ROWS)
                ]
                manifest.tables.append(table)
    except duckdb.OutOfMemoryException:
        raise Unreadable("MEMORY_LIMIT") from None
    if not any(table.rows for table in manifest.tables):
        raise Unreadable("NO_ROWS", {})
    return manifest


class _Import:
    def __init__(
        self,
        database: duckdb.DuckDBPyConnection,
        scratch: Path,
        choices: Mapping[str, TableChoices],
        manifest: Manifest,
    ) -> None:
        self.database, self.scratch = database, scratch
        self.choices, self.manifest = choices, manifest

    def tables(self, source: Path) -> Iterable[Table]:
        format = self.manifest.format
        if format == "parquet":
            chosen, table = self.choices.get(ONLY_TABLE, TableChoices()), Table(key=ONLY_TABLE)
            return [read_parquet(self.database, "t0", source, table, chosen, self.scratch)]
        if format not in ("csv", "tsv", "jsonl", "ndjson"):
            from knowledge.datasets.intake.workbooks import sheets

            return self._from_grids(sheets(source))
        source, self.manifest.steps = in_utf8(source, self.scratch)
        if format in ("jsonl", "ndjson"):
            return self._from_grids([json_lines(source)])
        text = open_delimited(source)
        if source.stat().st_size >= direct.FROM_BYTES and (
            read := direct.read_directly(self.database, "t0", text, ONLY_TABLE, self.choices)
        ):
            return [read]
        return self._from_grids([text.in_its_style().grid()])

    def _from_grids(self, grids: Iterable[Grid]) -> Iterator[Table]:
        names = (f"t{place}" for place in count())
        for grid in grids:
            found = [p for p in plans(grid, grid.sheet or ONLY_TABLE, self.choices) if p.readings]
            for plan in found:
                write(self.database, next(names), grid, plan, self.scratch)
                yield plan.table
            if not found and grid.sheet:
                self.manifest.steps.append(Step(code="EMPTY_SHEET", values={"text": grid.sheet}))
