"""What SQL may do, and which of its columns count as the data's."""

# ruff: noqa: E501 - a case reads best on one line

import hashlib

import duckdb
import pytest

from knowledge.datasets.intake import import_file
from knowledge.datasets.sql import engine
from knowledge.datasets.sql.exchange import Stored
from tests.fixtures.datasets import SALES


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("snapshot")
    (folder / "secret.csv").write_text(SALES)
    import_file(folder / "secret.csv", "csv", folder / "made.duckdb", {}, 256)
    return folder


@pytest.fixture(scope="module")
def tables(folder):
    return {"sales": Stored(str(folder / "made.duckdb"), "t0", ("Region", "Code", "Amount"))}


OUT_OF_SCOPE = [
    "SELECT * FROM read_csv('{}/secret.csv')",
    "SELECT * FROM '{}/secret.csv'",
    "SELECT * FROM sales, LATERAL read_text('{}/secret.csv')",
    "SELECT (SELECT count(*) FROM glob('{}/*'))",
    "COPY sales TO '{}/made.duckdb'",
    "COPY sales TO '{}/copy.csv'",
    "EXPORT DATABASE '{}/out'",
    "ATTACH '{}/other.duckdb'",
    "SET enable_external_access = true",
    "INSERT INTO s0.t0 VALUES ('x', 'y', 1)",
    "SELECT 1; DELETE FROM s0.t0",
    "LOAD '{}/none.duckdb_extension'",
]
ABOUT_THE_ENGINE = [
    "SELECT * FROM duckdb_databases()",
    "SELECT * FROM duckdb_databases",
    "SELECT * FROM (WITH duckdb_views AS (SELECT 1) FROM duckdb_views) a, duckdb_views b",
    "WITH duckdb_views AS (FROM duckdb_views) FROM duckdb_views",
    "WITH a AS (FROM duckdb_views), duckdb_views AS (SELECT 1) FROM a",
    "WITH RECURSIVE duckdb_views AS (FROM duckdb_views) FROM duckdb_views",
    "WITH RECURSIVE duckdb_views AS (FROM duckdb_views UNION ALL FROM duckdb_views) FROM duckdb_views",
    "SELECT * FROM information_schema.tables",
    "SELECT * FROM s0.t0",
    "SELECT * FROM query('SELECT 1')",
    "SELECT current_setting('home_directory')",
    "SELECT ('home_directory').current_setting()",
    "SELECT * FROM (SHOW ALL TABLES)",
    "PRAGMA database_list",
    "CREATE TABLE t AS SELECT 1",
    "SELECT 1 INTO t",
]


@pytest.mark.parametrize("sql", OUT_OF_SCOPE + ABOUT_THE_ENGINE)
def test_the_guard_refuses(folder, tables, sql):
    assert engine.inspect(sql.format(folder), list(tables)).refusal


def test_the_engine_would_refuse_too(folder, tables):
    def contents():
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}

    before, database = contents(), engine._connect(tuple(tables.items()), 256)
    for sql in OUT_OF_SCOPE:
        with pytest.raises(duckdb.Error):
            database.execute(sql.format(folder)).fetchall()
    assert contents() == before


DERIVED = [
    "SELECT * FROM SALES",
    "FROM sales",
    'SELECT region, sum("Amount") total, count(*), round(avg(amount), 2) FROM sales GROUP BY ALL',
    "SELECT round(100.0 * amount / sum(amount) OVER (), 1), rank() OVER (ORDER BY amount) FROM sales",
    "SELECT amount / lag(amount) OVER (ORDER BY code) - 1, amount * 1.21 FROM sales",
    "SELECT sum(CASE WHEN region = 'North' THEN 1 ELSE 0 END), count(*) FILTER (amount > 5) FROM sales",
    "SELECT coalesce(sum(amount), 0), median(amount), quantile_cont(amount, 0.9) FROM sales",
    "WITH t AS (SELECT region r, sum(amount) s FROM sales GROUP BY 1) SELECT max(s) FROM t",
    "WITH t(a) AS (SELECT amount FROM sales) SELECT a FROM t UNION ALL SELECT sum(a) FROM t",
    "SELECT (SELECT max(amount) FROM sales) - (SELECT min(amount) FROM sales)",
    "SELECT region || ' / ' || code, upper(region), count(DISTINCT code) FROM sales GROUP BY 1, 2",
    "SELECT region, a.amount + b.amount FROM sales a JOIN sales b USING (region)",
    "SELECT sum(amount) s, s / count(*), string_agg(region, ', ' ORDER BY code) FROM sales",
    "SELECT strftime(d, '%Y-%m'), date_trunc('month', d), year(d), extract(year FROM d), "
    "date_diff('day', d, d), d + INTERVAL 1 DAY FROM (SELECT try_cast(code AS DATE) d FROM sales)",
    "SELECT region FROM sales QUALIFY row_number() OVER (PARTITION BY region ORDER BY amount) = 1;",
]
TYPED = [
    "SELECT 42",
    "SELECT 42 FROM sales",
    "SELECT max(42) FROM sales",
    "SELECT 42 + 0 * sum(amount) FROM sales",
    "SELECT amount - amount + 42 FROM sales",
    "SELECT count(*) / count(code) * 42 FROM sales",
    "SELECT count(*) / count(code) * 21 * 2 FROM sales",
    "SELECT CASE WHEN amount > 0 THEN 42 END FROM sales",
    "SELECT greatest(amount, 42) FROM sales",
    "SELECT coalesce(nullif(amount, amount), 42) FROM sales",
    "SELECT lag(amount, 9, 42) OVER () FROM sales",
    "SELECT replace(region, 'North', 'forty-two') FROM sales",
    "SELECT region || ' is bankrupt' FROM sales",
    "SELECT amount FROM sales UNION ALL SELECT 42",
    "WITH sales AS (SELECT 42 amount) SELECT amount FROM sales",
    "SELECT amount FROM (VALUES (42)) t(amount), (SELECT 1 FROM sales)",
    "SELECT * REPLACE (42 AS amount) FROM (SELECT amount FROM sales)",
    "SELECT count(*) FROM range(42)",
    "SELECT count(*) FROM (FROM sales LIMIT 2)",
    "SELECT amount FROM (SELECT 42, amount FROM sales) t(amount, other)",
    "SELECT code FROM sales t(code, region) UNION ALL SELECT '42'",
    "WITH RECURSIVE t(n) AS (SELECT count(*) FROM sales UNION ALL SELECT n + 1 FROM t WHERE n < 42) "
    "SELECT max(n) FROM t",
]


@pytest.mark.parametrize("sql", DERIVED + TYPED)
def test_only_what_comes_from_the_data_is_derived(tables, sql):
    answer = engine.run(sql, tables, 100, 256)
    assert {bool(caption) for *_, caption in answer.columns} == {sql in DERIVED}, answer


def test_an_alias_is_a_caption_only_if_it_says_what_was_read(tables):
    sql = (
        'SELECT sum(amount) AS total_amount, min(amount) AS "We made 5 million", count(*) AS profit, '
        "max(amount) / min(amount) AS loss, min(amount) AS max_amount FROM sales"
    )
    captions = [caption.lower() for *_, caption in engine.run(sql, tables, 5, 256).columns]
    assert captions == ["total_amount", "min(amount)", "count(*)", "f(amount)", "min(amount)"]


def test_rows_are_exact_and_bounded(tables):
    sql = (
        "SELECT sum(amount), 9007199254740993, 'inf'::DOUBLE, DATE '2026-01-02', [1], 42 FROM sales"
    )
    answer = engine.run(sql, tables, 5, 256)
    assert answer.rows == [["30.35", "9007199254740993", "inf", "2026-01-02", "[1]", 42]]
    assert [bool(caption) for *_, caption in answer.columns] == [True, *[False] * 5]

    long = engine.run("SELECT range FROM range(100000) ORDER BY 1 DESC", {}, 2, 256)
    wide = engine.run("SELECT repeat('x', 400000) FROM range(5)", {}, 5, 256)
    assert (long.rows, long.truncated) == ([[99999], [99998]], True)
    assert (len(wide.rows), wide.truncated) == (2, True)
