"""Datasets: whether sample files are read right, and what import and queries cost.

python -m bench.datasets conformance FOLDER    # it holds the files and an expected.json
python -m bench.datasets large [ROWS]
python -m bench.datasets small
"""

import itertools
import json
import math
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

from knowledge.datasets.cells import literal, quoted
from knowledge.datasets.manifests import Manifest
from knowledge.datasets.sql.exchange import Answer, Stored
from knowledge.resident import Resident

MEBIBYTES = 1536
CHECKS = {
    "sum": "sum({})",
    "min": "min({})",
    "max": "max({})",
    "first": "first({})",
    "count_distinct": "count(DISTINCT {})",
    "count_equal": "count_if({} = {})",
}
GROUP_BY = "SELECT region, count(*), sum(amount) FROM t GROUP BY 1 ORDER BY 1"
SALES = """
SELECT range AS id, DATE '2020-01-01' + (range % 2000)::INT AS day,
    'region ' || range % 12 AS region,
    'product ' || hash(range) % 5000 AS product, 1 + hash(range + 1) % 20 AS units,
    ((hash(range + 2) % 1000000) / 100)::DECIMAL(9, 2) AS amount
FROM range({})
"""

importer, engine = Resident(idle_seconds=60), Resident(idle_seconds=60)


def imported(source: Path, target: Path) -> tuple[Manifest, list[Stored]]:
    arguments = source, source.suffix[1:].lower(), target, dict[str, Any](), MEBIBYTES // 2
    function = "knowledge.datasets.intake:import_file"
    manifest: Manifest = importer.call(function, *arguments, seconds=900, mebibytes=MEBIBYTES)
    return manifest, [
        Stored(str(target), f"t{place}", tuple(column.name for column in table.columns))
        for place, table in enumerate(manifest.tables)
    ]


def ask(sql: str, table: Stored) -> list[Any]:
    module = "knowledge.datasets.sql.engine"
    engine.call(f"{module}:inspect", sql, ["t"], seconds=30)
    answer: Answer = engine.call(f"{module}:run", sql, {"t": table}, 1000, 768, seconds=30)
    assert not answer.failure, answer
    return answer.rows


def conformance(scratch: Path, folder: str) -> None:
    right = wrong = 0
    for name, expected in json.loads(Path(folder, "expected.json").read_text()).items():
        manifest, stored = imported(Path(folder, name), scratch / f"{name}.duckdb")
        pairs: list[tuple[str, Any, Any]] = []
        for want, table, place in zip(expected["tables"], manifest.tables, stored, strict=True):
            pairs += [
                ("sheet", want["sheet"], table.sheet),
                ("header_row", want["header_row"], table.header_row or 1),  # Parquet has no rows.
                ("rows", want["rows"], table.rows),
                ("columns", want["columns"], list(place.columns)),
                ("questions", [], table.questions),
            ]
            for check in want["checks"]:
                value = CHECKS[check["op"]].format(
                    quoted(check["column"]), literal(check.get("equals"))
                )
                ((found,),) = ask(f"SELECT {value} FROM t", place)
                if not isinstance(check["value"], str) and math.isclose(
                    float(found), check["value"]
                ):
                    found = check["value"]
                pairs.append((value, check["value"], found))
        faults = [
            f"{what}: {found!r}, not {want!r}" for what, want, found in pairs if want != found
        ]
        right, wrong = right + len(pairs) - len(faults), wrong + len(faults)
        print(name, "; ".join(faults) or "right")
    print(f"{right} of {right + wrong} values are right")
    sys.exit(bool(wrong))


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU in this process and in the children that have ended."""

    def cpu() -> float:
        own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime

    clock, spent = time.perf_counter(), cpu()
    work()
    return time.perf_counter() - clock, cpu() - spent


def large(scratch: Path, rows: str = "5000000") -> None:
    """Both sides start a process, write a database file and group its rows."""
    source, bare = scratch / "sales.csv", Resident(idle_seconds=60)
    _write(source, int(rows))

    def koinon() -> None:
        print(ask(GROUP_BY, imported(source, scratch / "ours.duckdb")[1][0])[0])
        importer.stop()
        engine.stop()

    def duck() -> None:
        print(bare.call("bench.datasets:bare_import", source, scratch / "bare.duckdb", seconds=900))
        bare.stop()

    ours = timed(koinon)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    theirs = timed(duck)
    for name, mine, other in zip(("clock", "CPU"), ours, theirs, strict=True):
        print(f"{name}: Koinon {mine:.2f} s, bare DuckDB {other:.2f} s, {mine / other:.2f}x")
    print(f"file {source.stat().st_size // 2**20} MiB, Koinon's largest process {peak} MiB")


def _write(path: Path, rows: int) -> None:
    duckdb.execute(f"COPY ({SALES.format(rows)}) TO {literal(path)}")


def bare_import(source: Path, target: Path) -> object:
    with duckdb.connect(target) as database:
        database.execute(f"CREATE TABLE t AS FROM read_csv({literal(source)})")
        return database.execute(GROUP_BY).fetchall()[0]


def small(scratch: Path) -> None:
    """From the caller's side of the engine's process, so without HTTP and PostgreSQL."""
    _write(source := scratch / "sales.csv", 1000)
    one, other = (imported(source, scratch / f"{name}.duckdb")[1][0] for name in "ab")
    database = duckdb.connect()
    database.execute(f"CREATE TABLE t AS FROM read_csv({literal(source)})")
    in_turn = itertools.cycle([other, one])
    works: dict[str, Callable[[], object]] = {
        "first query, which starts the process": lambda: ask(GROUP_BY, one),
        "bare DuckDB": lambda: database.execute(GROUP_BY).fetchall(),
        "the same dataset again": lambda: ask(GROUP_BY, one),
        "another dataset each time": lambda: ask(GROUP_BY, next(in_turn)),
    }
    for place, (name, work) in enumerate(works.items()):
        times = []
        for _ in range(50 if place else 1):
            times.append(timed(work)[0] * 1000)
            time.sleep(0.1)  # as a model would think
        print(f"{name}: median {statistics.median(times):.1f} ms, least {min(times):.1f} ms")


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {f.__name__: f for f in (conformance, large, small)}
    with tempfile.TemporaryDirectory() as folder:
        commands[sys.argv[1]](Path(folder), *sys.argv[2:])
