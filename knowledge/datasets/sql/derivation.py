"""Tells the columns of a result that come from the data from those that the SQL itself supplies.

It follows each value back through subqueries to a table's column. Constants may choose, group,
round and scale values, but a column is not the data's if a constant can become its value.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, build_scope

from knowledge.datasets.cells import Cell

# Only the first argument of these gives the value. The others say how.
_FIRST_ARGUMENT = (
    *(exp.Alias, exp.Paren, exp.Cast, exp.Neg, exp.Round, exp.Ordered, exp.Order, exp.Nullif),
    *(exp.IgnoreNulls, exp.RespectNulls, exp.Filter, exp.Window, exp.AtTimeZone, exp.Collate),
    *(exp.Quantile, exp.PercentileCont, exp.PercentileDisc, exp.ArgMax, exp.ArgMin, exp.NthValue),
    *(exp.Substring, exp.Left, exp.Right, exp.SplitPart, exp.Split, exp.RegexpExtract, exp.Trim),
    *(exp.StrToTime, exp.StrToDate, exp.DateTrunc, exp.TimestampTrunc, exp.DateAdd, exp.Bracket),
    *(exp.JSONExtract, exp.JSONExtractScalar, exp.Dot, exp.Trunc),
)
_COUNTING = (exp.Count, exp.RowNumber, exp.Rank, exp.DenseRank, exp.PercentRank, exp.CumeDist)
_NO_VALUE = (exp.Null, exp.DataType, exp.Var, exp.Identifier, exp.Interval)
_DATE_PARTS = re.compile(r"(year|quarter|month|week|day|hour|minute|second|dow|doy|epoch)s?", re.I)
_SAME_VALUE = (exp.Alias, exp.Paren, exp.Cast, exp.Round, exp.Window, exp.Column, exp.Query)
_NAMED = (exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Median, exp.Count, exp.Year, exp.Month, exp.Day)
_WORD = re.compile(r"[^\W_]+")
_NO_WORDS = re.compile(r"(%-?[a-zA-Z]|\W|_)*")  # punctuation, or a date's format


def derived_columns(
    query: exp.Query,
    schema: Mapping[str, Sequence[str]],
    rows: Sequence[Sequence[Cell]],
    names: Sequence[str],
) -> list[str]:
    """A caption for each derived column. It is empty for one that cannot be followed."""
    with suppress(SqlglotError, RecursionError):
        types = {table: dict.fromkeys(names, "UNKNOWN") for table, names in schema.items()}
        options = {"validate_qualify_columns": False, "quote_identifiers": False}
        query = qualify(query, dialect="duckdb", schema=types, **options)  # type: ignore[arg-type]
        if (scope := build_scope(query)) and len(query.selects) == len(names):
            trails = [_Trail(schema) for _name in names]
            return [
                trail.caption(names[n]) if trail.holds(scope, n, [row[n] for row in rows]) else ""
                for n, trail in enumerate(trails)
            ]
    return [""] * len(names)


def _number(node: exp.Expr) -> Decimal | None:
    node = node.unnest()
    if isinstance(node, exp.Cast | exp.Neg):
        return _number(node.this)
    with suppress(ArithmeticError):
        return Decimal(node.name) if isinstance(node, exp.Literal) else None
    return None


def _is_blank(node: exp.Expr) -> bool:
    """Whether it stands for nothing: NULL, zero or punctuation."""
    if node.is_string:
        return bool(_NO_WORDS.fullmatch(node.name))
    return isinstance(node, _NO_VALUE) or _number(node) == 0


class _Trail:
    """Follows one column."""

    def __init__(self, schema: Mapping[str, Sequence[str]]) -> None:
        self._schema = schema
        self._read: dict[str, None] = {}
        self._steps: set[str] = set()
        self._factors: set[Decimal] = set()
        self._known: dict[tuple[int, int, bool], bool] = {}

    def holds(self, scope: Scope, place: int, values: Sequence[Cell]) -> bool:
        if not self._output(scope, place, False):
            return False
        # Whatever cancels out leaves the constant that it was multiplied by.
        factors = {float(n) for n in self._factors - {1, 100}}
        with suppress(ValueError):
            found = {abs(float(value)) for value in values if value is not None}
            return not (found and found <= factors)
        return True

    def caption(self, name: str) -> str:
        """An alias can say anything, so it stands only if it says what the column was made from."""
        known = _WORD.findall(" ".join([*self._read, *self._steps, "total"]).lower())
        if re.fullmatch(r"[\w ]+", name) and set(_WORD.findall(name.lower())) <= set(known):
            return name
        read = ", ".join(self._read)
        if not self._steps:
            return read
        return f"{min(self._steps) if len(self._steps) == 1 else 'f'}({read or '*'})"

    def _output(self, scope: Scope, place: int, tallied: bool) -> bool:
        key = id(scope), place, tallied
        if key not in self._known:
            self._known[key] = False  # A recursive query can count up to anything.
            query = scope.expression
            if isinstance(query, exp.SetOperation):
                by_place = not query.args.get("by_name")
                branches = (
                    self._output(each, place, tallied) for each in scope.set_operation_scopes
                )
                self._known[key] = by_place and bool(scope.set_operation_scopes) and all(branches)
            elif isinstance(query, exp.Select) and place < len(query.selects):
                self._known[key] = self._value(query.selects[place], scope, tallied)
            elif isinstance(query, exp.Subquery | exp.Lateral):
                inner = [*scope.subquery_scopes, *scope.derived_table_scopes]
                self._known[key] = bool(inner) and self._output(inner[0], place, tallied)
        return self._known[key]

    def _column(self, column: exp.Column, scope: Scope | None, tallied: bool) -> bool:
        while scope and column.table not in scope.sources:
            scope = scope.parent
        if not scope or not column.table:
            return False
        source = scope.sources[column.table]
        if isinstance(source, exp.Table):
            written = self._schema.get(source.name, ())
            self._read |= dict.fromkeys(it for it in written if it.lower() == column.name.lower())
            return isinstance(source.this, exp.Identifier) and not scope.pivots
        if isinstance(source.expression, exp.Unnest):
            return self._all(source.expression.expressions, scope, tallied)
        names = [each.alias_or_name for each in getattr(source.expression, "selects", ())]
        if names.count(column.name) != 1 or scope.pivots:
            return False
        return self._output(source, names.index(column.name), tallied)

    def _rows(self, scope: Scope, depth: int = 0) -> bool:
        """Whether its rows are the data's, so that their number is a fact."""
        if depth > 30 or (depth and scope.expression.args.get("limit")):
            return False
        if isinstance(scope.expression, exp.SetOperation):
            branches = scope.set_operation_scopes
            return bool(branches) and all(self._rows(each, depth + 1) for each in branches)
        sources = [source for _node, source in scope.selected_sources.values()]
        return bool(sources) and all(
            isinstance(source.this, exp.Identifier)
            if isinstance(source, exp.Table)
            else self._all(source.expression.expressions, scope, False)
            if isinstance(source.expression, exp.Unnest)
            else self._rows(source, depth + 1)
            for source in sources
        )

    def _all(self, nodes: Iterable[exp.Expr | None], scope: Scope, tallied: bool) -> bool:
        """Whether all are derived or blank, and one at least is derived."""
        given = [node for node in nodes if node and not _is_blank(node)]
        return bool(given) and all(self._value(node, scope, tallied) for node in given)

    def _value(self, node: exp.Expr, scope: Scope, tallied: bool) -> bool:
        """`tallied`: it is summed or averaged, so a 1 counts a row."""
        if not isinstance(node, _SAME_VALUE):
            self._steps.add(node.key if isinstance(node, _NAMED) else "f")
        if isinstance(node, exp.Sign):  # It is 1 for nearly anything.
            return False
        if isinstance(node, exp.Column):
            return self._column(node, scope, tallied)
        if isinstance(node, exp.Query):
            inner = (s for s in scope.subquery_scopes if s.expression is node.unnest())
            return any(self._output(each, 0, tallied) for each in inner)
        if isinstance(node, exp.Literal):
            return tallied and _number(node) == 1 and self._rows(scope)
        if isinstance(node, (*_COUNTING, exp.CountIf)):
            return self._rows(scope)
        if isinstance(node, exp.WithinGroup):
            return self._all(node.expression.expressions, scope, tallied)
        if isinstance(node, _FIRST_ARGUMENT):
            return self._value(node.this, scope, tallied)
        if isinstance(node, exp.Sum | exp.Avg):
            return self._value(node.this, scope, True)
        if isinstance(node, exp.Case):
            results = [each.args["true"] for each in node.args["ifs"]]
            return self._all([*results, node.args.get("default")], scope, tallied)
        if isinstance(node, exp.If):
            return self._all([node.args["true"], node.args.get("false")], scope, tallied)
        if isinstance(node, exp.Lag | exp.Lead):
            return self._all([node.this, node.args.get("default")], scope, tallied)
        if isinstance(node, exp.Predicate | exp.Connector):
            return any(self._value(each, scope, False) for each in node.iter_expressions())
        if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div | exp.IntDiv | exp.Pow):
            return self._arithmetic(node, scope)
        arguments = node.iter_expressions()
        values = (a for a in arguments if not (a.is_string and _DATE_PARTS.fullmatch(a.name)))
        return self._all(values, scope, False)

    def _arithmetic(self, node: exp.Binary, scope: Scope) -> bool:
        sides = node.left.unnest(), node.right.unnest()
        if isinstance(node, exp.Sub | exp.Div | exp.IntDiv) and sides[0] == sides[1]:
            return False
        derived = [self._value(side, scope, False) for side in sides]
        if all(derived) or not any(derived):
            return all(derived)
        constant = sides[derived.index(False)]
        if isinstance(node, exp.Add | exp.Sub):  # as in growth: a ratio less one
            return isinstance(constant, exp.Interval) or _number(constant) in (0, 1, 100)
        factors = [_number(each) for each in constant.find_all(exp.Literal)]
        if len(factors) != 1 or not (factor := factors[0]) or constant.find(exp.Column):
            return False
        self._factors |= {factor, *(factor * other for other in list(self._factors)[:50])}
        return True
