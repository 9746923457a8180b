"""The components. The tool's schema, the validation and the browser's types all come from here.

Docstrings and descriptions are what the model reads, and the schema has a size limit.
"""

from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from tenants.api.bodies import Body

MAX_COMPONENTS = 200
MAX_TYPED_ROWS = 200

Name = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_.-]{0,63}$")]
Words = Annotated[str, Field(max_length=500)]
Prose = Annotated[str, Field(max_length=10_000)]
Cell = Words | int | float | bool | None
Tone = Literal["neutral", "info", "success", "warning", "danger"]
IconName = Literal[
    "check", "cross", "info", "warning", "star", "heart", "up", "down", "calendar", "clock",
    "person", "place", "mail", "phone", "money", "chart", "box", "plane", "sun", "cloud",
]  # fmt: skip


class Action(Body):
    type: Name
    payload: dict[str, JsonValue] = {}


class Source(Body):
    evidence: Words
    path: Words = ""


class Part(Body):
    parent: Words = ""


class Container(Part):
    id: Words = ""


class Acting(Part):
    action: Action | None = None


class Entry(Acting):
    name: Name
    label: Words


class Choice(Entry):
    options: list[Words] = Field(min_length=1, max_length=200)
    value: Words = ""
    required: bool = False


class Bound(Part):
    source: Source | None = None


class Tabular(Bound):
    title: Words = ""
    columns: list[Words] = Field([], max_length=40)
    rows: list[list[Cell]] | None = Field(None, max_length=MAX_TYPED_ROWS)


class Alert(Part):
    type: Literal["Alert"]
    title: Words = ""
    text: Prose
    tone: Tone = "info"


class Badge(Part):
    type: Literal["Badge"]
    text: Words
    tone: Tone = "neutral"


class Box(Container):
    """A tinted panel."""

    type: Literal["Box"]
    tone: Tone = "neutral"


class Button(Part):
    type: Literal["Button"]
    label: Words
    primary: bool = False
    action: Action


class Caption(Part):
    type: Literal["Caption"]
    text: Prose


class Card(Container):
    type: Literal["Card"]
    title: Words = ""


class Carousel(Container):
    type: Literal["Carousel"]


class Chart(Tabular):
    """The first column holds the labels. Each other column is a series of numbers."""

    type: Literal["Chart"]
    variant: Literal["bar", "line", "area", "pie", "sparkline"]
    stacked: bool = False


class Checkbox(Entry):
    type: Literal["Checkbox"]
    value: bool = False


class Col(Container):
    type: Literal["Col"]


class DatePicker(Entry):
    type: Literal["DatePicker"]
    value: str = Field("", pattern=r"^(\d{4}-\d\d-\d\d)?$", description="YYYY-MM-DD")
    required: bool = False


class Divider(Part):
    type: Literal["Divider"]


class Fact(Bound):
    """A key figure. Give value, or source. For a source with rows, also column and row."""

    type: Literal["Fact"]
    label: Words
    value: Cell = None
    column: Words = ""
    row: int = Field(1, ge=1, description="From 1")
    prefix: Words = ""
    suffix: Words = ""
    caption: Words = ""


class Form(Container):
    """Has its own submit button, which sends its inputs by name."""

    type: Literal["Form"]
    submit: Words = Field("", description="The button's label")
    action: Action


class Header(Part):
    type: Literal["Header"]
    text: Words


class Icon(Part):
    type: Literal["Icon"]
    name: IconName
    tone: Tone = "neutral"


class Image(Part):
    type: Literal["Image"]
    src: str = Field(max_length=2000)
    alt: Words


class Input(Entry):
    type: Literal["Input"]
    kind: Literal["text", "long_text", "number", "email", "phone", "url"] = "text"
    value: Words | int | float = ""
    required: bool = False


class ListView(Container):
    """Holds only ListViewItems."""

    type: Literal["ListView"]


class ListViewItem(Acting):
    type: Literal["ListViewItem"]
    title: Words
    text: Words = ""
    badge: Words = ""


class Markdown(Part):
    type: Literal["Markdown"]
    text: Prose


class RadioGroup(Choice):
    type: Literal["RadioGroup"]


class Row(Container):
    """Side by side, wrapping on a phone."""

    type: Literal["Row"]


class Select(Choice):
    type: Literal["Select"]


class Spacer(Part):
    type: Literal["Spacer"]


class Table(Tabular):
    type: Literal["Table"]


class Text(Part):
    type: Literal["Text"]
    text: Prose


Component = Annotated[
    Alert | Badge | Box | Button | Caption | Card | Carousel | Chart | Checkbox | Col | DatePicker
    | Divider | Fact | Form | Header | Icon | Image | Input | ListView | ListViewItem | Markdown
    | RadioGroup | Row | Select | Spacer | Table | Text,
    Field(discriminator="type"),
]  # fmt: skip


class Layout(Body):
    # Flat, because providers differ on recursive schemas, and a list can be drawn as it arrives.
    components: list[Component] = Field(min_length=1, max_length=MAX_COMPONENTS)


class Presented(Body):
    """A call's result: the ids of what each component shows, by its place in the list."""

    evidence: dict[str, str]
    files: dict[str, str] = {}


def describe_in(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Adds the components to the OpenAPI schema, from which the browser's types are made."""
    schemas = result["components"]["schemas"]
    for name, model in (("Layout", Layout), ("Presented", Presented)):
        schema = model.model_json_schema(ref_template="#/components/schemas/Layout{model}")
        schemas |= {f"Layout{inner}": body for inner, body in schema.pop("$defs", {}).items()}
        schemas[name] = schema
    return result
