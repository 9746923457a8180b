"""Puts an import's steps, questions and errors, and a query's errors, into the reader's words."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from knowledge.datasets.manifests import Question, Step, Table
from tenants.api.bodies import Shown

_STEPS = {
    "ENCODING": _("Encoding: %(text)s."),
    "SEPARATOR": _("Separator: %(text)s"),
    "QUOTING": _("Quotation marks are not standard. They were read as: %(text)s."),
    "OWN_TYPES": _("The file's own column types were kept."),
    "EMPTY_SHEET": _("The sheet “%(text)s” is empty."),
    "MERGED": _("Labels in merged cells were repeated in each of their rows: %(count)s."),
    "HEADER_CHOSEN": _("A person set the header row to %(row)s."),
    "ROW_ABOVE": _("Row %(row)s is above the header, and was left out: %(text)s"),
    "TWO_ROW_HEADER": _("Row %(row)s names groups of columns, and is part of their names."),
    "UNITS_ROW": _("Row %(row)s gives units, and was left out: %(text)s"),
    "REPEATED_HEADER": _("Row %(row)s repeats the header, and was left out."),
    "NOTE_ROW": _("Row %(row)s is a note, and was left out: %(text)s"),
    "TOTAL_ROW": _("Row %(row)s is a total, and was left out: %(text)s"),
    "MORE_ROWS": _("Further such rows that were left out: %(count)s."),
    "NAMED": _("Column %(position)s had no name of its own, and is called “%(column)s”."),
    "TYPE_CHOSEN": _("%(column)s: a person set its type to %(type)s."),
    "CODES": _("%(column)s: kept as text, because it holds codes such as %(text)s."),
    "MISSING_MARKERS": _("%(column)s: read as empty: %(text)s. Cells: %(count)s."),
    "UNCOUNTED_MARKERS": _("%(column)s: read as empty: %(text)s."),
    "DECIMAL_COMMA": _("%(column)s: the decimal mark is a comma, as in %(text)s."),
    "DECIMAL_POINT": _("%(column)s: commas group thousands, as in %(text)s."),
    "UNIT_REMOVED": _("%(column)s: the unit %(text)s was taken off each number."),
    "DAY_FIRST": _("%(column)s: the day comes first, as in %(text)s."),
    "MONTH_FIRST": _("%(column)s: the month comes first, as in %(text)s."),
    "ZONED": _("%(column)s: times with an offset were converted to UTC."),
}
# What a person should look at before they trust a figure.
_WARNINGS = {
    "ENCODING_GUESSED": _(
        "The file is not UTF-8, and was read as %(text)s. If letters look wrong, save it as UTF-8."
    ),
    "NEXT_TABLE": _("Another table starts at row %(row)s. Its rows are not in this one."),
    "HIDDEN": _("This sheet is hidden in the workbook."),
    "UNCALCULATED": _(
        "Formulas that have no saved result, and are empty here: %(count)s. "
        "Open the file in a spreadsheet and save it again."
    ),
    "NO_HEADER": _("There is no header row, so the columns are numbered."),
    "SHORT_ROWS": _("Rows with fewer cells than the header: %(count)s. The first is row %(row)s."),
    "KEPT_AS_TEXT": _(
        "%(column)s: kept as text, because of values such as “%(text)s” (cells: %(count)s). "
        "If you correct its type, those become empty."
    ),
    "MIXED_SPELLINGS": _("%(column)s: kept as text, because its values follow different rules."),
    "MIXED_UNITS": _("%(column)s: kept as text, because its units differ: %(text)s."),
    "EMPTIED": _(
        "%(column)s: values such as “%(text)s” do not fit its type, and are empty. "
        "Cells: %(count)s."
    ),
    "INFINITE": _("%(column)s: it holds an infinite value, so its numbers are approximate."),
    "SHORT_YEAR": _("%(column)s: years of two digits were read as 1969 to 2068."),
}
_QUESTIONS = {
    "DATE_ORDER": _("In “%(column)s”, does %(text)s give the day or the month first?"),
    "DECIMAL_MARK": _("In “%(column)s”, what is the decimal mark in numbers such as %(text)s?"),
    "DAY_COUNTS": _("In “%(column)s”, is %(text)s a date, as spreadsheets count days?"),
    "TOTALS": _("Is row %(row)s a total? It reads “%(text)s”. Rows like it: %(count)s."),
}
_OPTIONS = {
    "day_first": _("Day first"),
    "month_first": _("Month first"),
    "point": _("A point: 1,234 is over a thousand"),
    "comma": _("A comma: 1.234 is over a thousand"),
    "date": _("Yes, a date"),
    "integer": _("No, a number"),
    "decimal": _("No, a number"),
    "leave_out": _("Yes, leave totals out"),
    "keep": _("No, keep every row"),
}
IMPORT_ERRORS: dict[str, Any] = {
    "NO_ROWS": _("The file holds no rows of data."),
    "LONG_ROW": _(
        "Row %(row)s has %(found)s cells, but the header has %(expected)s. Put quotation marks "
        "around values that hold the separator, or name every column."
    ),
    "BAD_QUOTES": _("Row %(row)s has a quotation mark that is not closed, or a cell over 4 MiB."),
    "BAD_JSON": _("Line %(row)s is not one JSON object."),
    "TOO_MANY_COLUMNS": _("A table has more than %(count)s columns."),
    "TOO_MANY_TABLES": _("A sheet holds more than %(count)s tables. Give them one header."),
}
QUERY_ERRORS: dict[str, Any] = {
    "SQL_SYNTAX": _("The SQL could not be read: %(text)s"),
    "SQL_NOT_SELECT": _("Only one SELECT statement can be run."),
    "SQL_TOO_LONG": _("The SQL is longer than %(text)s characters."),
    "SQL_FUNCTION": _("Queries read the tables in scope and nothing else, so not %(text)s."),
    "UNKNOWN_TABLE": _("There is no table %(text)s in scope."),
    "TOO_MANY_QUERIES": _("One answer may try %(text)s queries, and those are used up."),
    "SQL_FAILED": _("The query failed: %(text)s"),
    "TIME_LIMIT": _("The query was stopped at its limit of %(seconds)s seconds."),
    "MEMORY_LIMIT": _("The query was stopped at its limit of %(mebibytes)s MiB of memory."),
    "QUERIES_BUSY": _("Too many queries are running. Try again in a moment."),
    "ENGINE_STOPPED": _("The query engine stopped. Try a simpler query."),
}


class StepShown(Shown):
    code: str
    column: str | None
    values: dict[str, str | int]
    detail: str
    warning: bool


class Option(Shown):
    value: str
    label: str


class QuestionShown(Shown):
    code: str
    table: str
    column: str | None
    detail: str
    setting: str
    options: list[Option]


def step(step: Step) -> StepShown:
    message = str((_STEPS | _WARNINGS)[step.code]) % {"column": step.column, **step.values}
    return StepShown(**dict(step), detail=message, warning=step.code in _WARNINGS)


def question(asked: Question, table: Table, name: str) -> QuestionShown:
    detail = str(_QUESTIONS[asked.code]) % {"column": asked.column, **asked.values}
    return QuestionShown(
        code=asked.code,
        table=name,
        column=asked.column,
        detail=f"{table.sheet}: {detail}" if table.sheet else detail,
        setting=asked.setting,
        options=[Option(value=value, label=str(_OPTIONS[value])) for value in asked.options],
    )
