"""What an import is told, and what it writes down. The confined process imports this too."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from knowledge.datasets.cells import Cell

Wanted = Literal["text", "integer", "decimal", "float", "date", "timestamp", "boolean"]
DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal["point", "comma"]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_serialization_defaults_required=True)


class ColumnChoices(BaseModel, extra="forbid"):
    type: Wanted | None = Field(None, description="Values that do not fit it become empty.")
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None


class TableChoices(BaseModel, extra="forbid"):
    header_row: int | None = Field(None, ge=0, description="From 1, or 0 if there is none.")
    totals: Literal["leave_out", "keep"] | None = None
    columns: dict[str, ColumnChoices] = {}


class Step(_Record):
    """One transformation, or one thing that was noticed. See `wording` for the codes."""

    code: str
    column: str | None = None
    values: dict[str, str | int] = {}


class Question(Step):
    setting: str  # the field of the choices that answers it
    options: list[str]


class Column(_Record):
    name: str
    type: str
    unit: str = ""


class Table(_Record):
    key: str  # its name inside the snapshot, and in the choices
    sheet: str | None = None
    header_row: int | None = None
    rows: int = 0
    columns: list[Column] = []
    sample: list[list[Cell]] = []
    steps: list[Step] = []
    questions: list[Question] = []

    def note(self, code: str, column: str | None = None, **values: str | int) -> None:
        self.steps.append(Step(code=code, column=column, values=values))

    def ask(
        self, code: str, column: str | None, setting: str, options: list[str], **values: str | int
    ) -> None:
        self.questions.append(
            Question(code=code, column=column, setting=setting, options=options, values=values)
        )


class Manifest(_Record):
    format: str
    engine: str
    tables: list[Table]
    steps: list[Step] = []  # those of the whole file
