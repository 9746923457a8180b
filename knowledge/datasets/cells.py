"""Takes rows out of DuckDB in a form that JSON carries without loss."""

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

Cell = bool | int | float | str | None
LARGEST_EXACT = 2**53 - 1


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def is_integer(type: str) -> bool:
    return type.removeprefix("U") in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")


def is_float(type: str) -> bool:
    return type in ("FLOAT", "DOUBLE")


def is_numeric(type: str) -> bool:
    return is_integer(type) or is_float(type) or (type.startswith("DECIMAL") and type[-1] == ")")


def first_rows(relation: "DuckDBPyRelation", count: int) -> list[list[Cell]]:
    types = list(map(str, relation.types))
    as_text = ", ".join(f"#{n + 1}::VARCHAR" for n in range(len(types)))
    rows = relation.limit(count).project(as_text).fetchall()
    readers = list(map(_reader, types))
    return [
        [None if text is None else read(text) for read, text in zip(readers, row, strict=True)]
        for row in rows
    ]


def _reader(type: str) -> Any:
    if is_integer(type):
        return lambda text: number if abs(number := int(text)) <= LARGEST_EXACT else text
    if is_float(type):
        return lambda text: number if math.isfinite(number := float(text)) else text
    return "true".__eq__ if type == "BOOLEAN" else lambda text: text.replace("\0", "\ufffd")
