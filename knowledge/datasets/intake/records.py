"""JSON Lines: a row for each object, and a column for each key that any of them has."""

import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from knowledge.datasets.intake.grids import (
    MOST_COLUMNS,
    POINT_IS_DECIMAL,
    Grid,
    Numbered,
    Value,
    tidy,
)
from knowledge.formats import Unreadable

_DECODER = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=str)
Keys = tuple[str, ...]


def _as_json(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_as_json(k)}: {_as_json(v)}' for k, v in value.items())}}}"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)


def _flat(record: dict[str, Any], above: Keys = ()) -> Iterator[tuple[Keys, Value]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, (*above, key))
        elif isinstance(value, str):
            yield (*above, key), tidy(value)
        elif value is None or isinstance(value, Decimal):
            yield (*above, key), "" if value is None else value
        else:
            yield (*above, key), _as_json(value)


def _records(path: Path) -> Iterator[tuple[int, dict[Keys, Value]]]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    yield number, dict(_flat(_DECODER.decode(line)))
                except (ValueError, AttributeError, RecursionError, ArithmeticError):
                    raise Unreadable("BAD_JSON", {"row": number}) from None


def json_lines(path: Path) -> Grid:
    seen: dict[Keys, Value] = {}
    for _number, record in _records(path):
        seen |= record
        if len(seen) > MOST_COLUMNS:
            raise Unreadable("TOO_MANY_COLUMNS", {"count": MOST_COLUMNS})
    keys = list(seen)

    def rows() -> Iterator[Numbered]:
        return ((n, [record.get(key, "") for key in keys]) for n, record in _records(path))

    names = [tidy(".".join(key)).encode(errors="replace").decode() for key in keys]
    return Grid(rows, names=names, customs=POINT_IS_DECIMAL)
