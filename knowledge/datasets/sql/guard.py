"""Lets through one SELECT over the given tables, and nothing else."""

import re
from collections.abc import Collection

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import traverse_scope

_GENERATORS = (exp.GenerateSeries, exp.Unnest, exp.Explode)
_STATEMENTS = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Describe, exp.Summarize, exp.Show)
_CATALOGUE = ("duckdb_", "pg_", "pragma_", "sqlite_")
# The engine has no files, network or settings to give. These would still describe it.
_ABOUT_THE_ENGINE = re.compile(
    r"(duckdb|pg|pragma|sqlite|read|json_(de)?serialize|json_execute|get_block)_.*"
    r"|current_(setting|query.*|database|catalog|schemas?)|getenv|getvariable|write_log|sleep.*"
    r"|nextval|currval|setseed|query|query_table|glob|in_search_path"
)


class Refused(Exception):
    """Its arguments are a code, and the words that were refused."""


def check(sql: str, tables: Collection[str]) -> tuple[exp.Query, list[str]]:
    """The query, with its names in lower case, and those of `tables` that it reads."""
    try:
        parsed = sqlglot.parse(sql, dialect="duckdb")
    except sqlglot.ParseError as error:
        first = error.errors[0] if error.errors else {}
        place = f"{first.get('description')} ({first.get('line')}:{first.get('col')})"
        raise Refused("SQL_SYNTAX", place) from None
    except (sqlglot.TokenError, RecursionError) as error:
        raise Refused("SQL_SYNTAX", str(error)) from None
    statements = [each for each in parsed if each and not isinstance(each, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(query := statements[0], exp.Query):
        raise Refused("SQL_NOT_SELECT", "")
    if query.find(*_STATEMENTS):
        raise Refused("SQL_NOT_SELECT", "")
    normalize_identifiers(query, dialect="duckdb")

    for function in query.find_all(exp.Func):
        name = function.name if isinstance(function, exp.Anonymous) else function.sql_name()
        if _ABOUT_THE_ENGINE.fullmatch(name.lower()):
            raise Refused("SQL_FUNCTION", name.lower())
    for lateral in query.find_all(exp.Lateral):
        if not isinstance(lateral.this, (exp.Query, *_GENERATORS)):
            raise Refused("SQL_FUNCTION", lateral.this.sql("duckdb"))

    own = {
        id(table)
        for scope in traverse_scope(query)
        for table in scope.tables
        if not table.db and table.name in scope.cte_sources
        if not table.name.startswith(_CATALOGUE)  # A recursive query could still mean the view.
    }
    read: dict[str, None] = {}
    for table in query.find_all(exp.Table):
        if id(table) in own or isinstance(table.this, _GENERATORS):
            continue
        if not isinstance(table.this, exp.Identifier):
            raise Refused("SQL_FUNCTION", table.this.sql("duckdb") if table.this else "")
        if table.db or table.name not in tables:
            raise Refused("UNKNOWN_TABLE", exp.table_name(table))
        read[table.name] = None
    return query, list(read)
