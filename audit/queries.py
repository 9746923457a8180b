"""One attempt to run SQL, as evidence: where it ran, what it read, and where that came from."""

import json
from typing import Literal
from uuid import UUID

from pydantic import Field

from audit.facts import Fact, Found, Source
from tenants.api.bodies import Shown

# Decimals, integers past 2^53, dates and times are text, so that no reader rounds them.
Cell = bool | int | float | str | None
LABELS_IN_CAPTION = 4


class ResultColumn(Shown):
    name: str
    type: str = Field(description="DuckDB's name for it, such as `DECIMAL(18,2)`.")
    numeric: bool
    from_data: bool = Field(description="False if the SQL's own text could supply its values.")
    caption: str = Field("", description="Its name in the data's words, and not in an alias's.")


class QueryLimits(Shown):
    seconds: int
    mebibytes: int
    rows: int


class Execution(Shown):
    engine: str
    version: str
    database: str
    tables: list[str] = Field(description="All that the engine was given.")


class TableRead(Shown):
    table: str
    dataset_id: UUID
    snapshot_id: UUID


class Origin(Source):
    table: str
    file_name: str
    sheet: str | None
    private: bool


class QueryError(Shown):
    code: str
    detail: str


class Query(Found):
    kind: Literal["query"] = "query"
    status: Literal["completed", "blocked", "failed"]
    error: QueryError | None = None
    sql: str
    limits: QueryLimits
    execution: Execution | None = Field(None, description="Null if it never reached the engine.")
    reads: list[TableRead] = []
    origins: list[Origin] = []
    columns: list[ResultColumn] = []
    rows: list[list[Cell]] = []
    truncated: bool = False

    @property
    def item_ids(self) -> set[UUID]:
        return {read.dataset_id for read in self.reads}

    @property
    def has_facts(self) -> bool:
        return bool(self.rows) and any(column.from_data for column in self.columns)

    def place(self, locator: str) -> tuple[int, int] | None:
        """The row and column, from 0, of `ROW:COLUMN`. A name goes before a position."""
        row, _, column = (part.strip() for part in locator.partition(":"))
        names = [each.name for each in self.columns]
        columns = {str(n + 1): n for n in range(len(names))}
        columns |= {name: n for n, name in enumerate(names) if names.count(name) == 1}
        known = row.isascii() and row.isdigit() and len(row) < 9 and 0 < int(row) <= len(self.rows)
        return (int(row) - 1, columns[column]) if known and column in columns else None

    def fact(self, locator: str) -> Fact | None:
        if not (place := self.place(locator)):
            return None
        row, column = self.rows[place[0]], self.columns[place[1]]
        if not column.from_data or row[place[1]] is None:
            return None
        labels = [
            f"{other.caption or other.name}: {cell_text(value)[:80]}"
            for other, value in zip(self.columns, row, strict=True)
            if other is not column and other.from_data and value is not None
            if not other.numeric or other is self.columns[0]  # such as a year
        ][:LABELS_IN_CAPTION]
        name = column.caption or column.name
        return Fact(
            evidence_id=self.id,
            locator=locator,
            text=cell_text(row[place[1]]),
            is_value=True,
            caption=f"{name} ({', '.join(labels)})" if labels else name,
            sources=list(
                {o.item_id: Source.model_validate(o.model_dump()) for o in self.origins}.values()
            ),
        )


class Tables(Found):
    """The tables whose names, columns or lineage a model was told."""

    kind: Literal["tables"] = "tables"
    reads: list[TableRead]

    @property
    def item_ids(self) -> set[UUID]:
        return {read.dataset_id for read in self.reads}


def cell_text(value: Cell) -> str:
    return value if isinstance(value, str) else json.dumps(value)
