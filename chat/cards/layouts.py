"""A `present` call as a tree with its data, ready for a template."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from audit.findings import FINDING, Finding
from audit.queries import Query
from chat.runs.models import Run
from chat.runs.sources import evidence_of
from chat.threads.events import Message
from chat.threads.parts import Part, ToolCallPart
from knowledge import private
from tenants.actor import Actor
from tenants.errors import NotFound
from tools.controls import FORMAT_PATTERNS, Control, FieldType
from tools.kinds.present import components as c
from tools.kinds.present.data import Grid, grid_for, is_typed, value_for
from tools.kinds.present.layouts import read_layout

GLYPHS: dict[c.IconName, str] = {
    "check": "✓", "cross": "✕", "info": "ℹ", "warning": "⚠", "star": "★", "heart": "♥", "up": "↗",
    "down": "↘", "calendar": "📅", "clock": "🕒", "person": "👤", "place": "📍", "mail": "✉",
    "phone": "☎", "money": "💵", "chart": "📊", "box": "📦", "plane": "✈", "sun": "☀", "cloud": "☁",
}  # fmt: skip


@dataclass
class Node:
    index: int
    component: c.Component
    finding: Finding | None
    file_id: str | None
    form: int | None  # the Form that it lies in
    is_narrow: bool
    children: list["Node"] = field(default_factory=list)

    @property
    def is_withheld(self) -> bool:
        return bool(getattr(self.component, "source", None)) and not self.finding

    @property
    def is_typed(self) -> bool:
        assert isinstance(self.component, c.Fact | c.Tabular)
        return is_typed(self.component, self.finding)

    @property
    def source_name(self) -> str:
        if isinstance(self.finding, Query):
            return ", ".join(dict.fromkeys(origin.file_name for origin in self.finding.origins))
        return getattr(self.finding, "tool_name", "")

    @property
    def grid(self) -> Grid:
        assert isinstance(self.component, c.Tabular)
        return grid_for(self.component, self.finding)

    @property
    def value(self) -> Any:
        assert isinstance(self.component, c.Fact)
        return value_for(self.component, self.finding)

    @property
    def control(self) -> Control | None:
        return control_of(self.component) if isinstance(self.component, c.Entry) else None

    @property
    def glyph(self) -> str:
        return GLYPHS[self.component.name] if isinstance(self.component, c.Icon) else ""


def awaits_answer(part: Part) -> bool:
    return isinstance(part, ToolCallPart) and part.status == "needs_you"


def presented_by(part: Part) -> c.Presented | None:
    """None for anything but a layout that is on show. A shared copy keeps no result."""
    is_layout = isinstance(part, ToolCallPart) and part.kind == "present" and part.status == "done"
    return (
        c.Presented.read(result)
        if is_layout and (result := getattr(part, "result", None))
        else None
    )


def layouts_in(message: Message) -> list[c.Presented]:
    return [presented for part in message.parts if (presented := presented_by(part))]


def result_ids(part: Part) -> list[str]:
    """The query that a call completed. A shared copy keeps no result."""
    if isinstance(part, ToolCallPart) and part.kind == "sql" and "sql" in part.args:
        return list(map(str, part.evidence_ids)) if part.result and not part.error else []
    return []


def evidence_for(actor: Actor, thread_id: UUID, messages: Iterable[Message]) -> dict[str, Finding]:
    """Their queries and what their layouts show, as far as the reader may still read those."""
    found = {}
    for message in messages:
        bound = {id for each in layouts_in(message) for id in each.evidence.values()}
        if ids := bound.union(*map(result_ids, message.parts)):
            run = (
                Run.objects.visible_to(actor)
                .filter(thread_id=thread_id)
                .get_or_not_found(message.run_id)
            )
            for id in ids:
                with suppress(NotFound):
                    found[id] = FINDING.validate_json(evidence_of(actor, run, id).data)
    return found


def pictures_for(actor: Actor, thread_id: UUID, messages: Iterable[Message]) -> dict[str, str]:
    """The attached images that their layouts show, as addresses that need no request."""
    ids = [id for message in messages for each in layouts_in(message) for id in each.files.values()]
    images = {str(it.id): private.image_of(it) for it in private.files_of(actor, thread_id, ids)}
    return {
        id: f"data:{it.media_type};base64,{b64encode(it.data).decode()}"
        for id, it in images.items()
    }


def tree_of(part: ToolCallPart, evidence: Mapping[str, Finding]) -> tuple[list[Node], list[Node]]:
    """The roots, and every node."""
    if not (presented := presented_by(part)):
        return [], []
    roots: list[Node] = []
    nodes, containers = [], dict[str, Node]()
    for index, component in enumerate(read_layout(part.args)):
        outer = containers.get(component.parent)
        form = (
            (outer.index if isinstance(outer.component, c.Form) else outer.form) if outer else None
        )
        finding = evidence.get(presented.evidence.get(str(index), ""))
        is_narrow = bool(
            outer and (outer.is_narrow or isinstance(outer.component, c.Row | c.Carousel))
        )
        nodes.append(
            node := Node(
                index, component, finding, presented.files.get(str(index)), form, is_narrow
            )
        )
        (outer.children if outer else roots).append(node)
        if isinstance(component, c.Container) and component.id:
            containers[component.id] = node
    return roots, nodes


def inputs_of(node: Node) -> list[c.Entry]:
    own = [node.component] if isinstance(node.component, c.Entry) else []
    return [*own, *(entry for child in node.children for entry in inputs_of(child))]


def control_of(entry: c.Entry) -> Control:
    kind: FieldType = "yes_no" if isinstance(entry, c.Checkbox) else "date"
    if isinstance(entry, c.Input | c.Choice):
        kind = entry.kind if isinstance(entry, c.Input) else "dropdown"
    limits = {"number": {"step": "any"}, "phone": {"pattern": FORMAT_PATTERNS["phone"]}}
    return Control(
        path=[entry.name],
        label=entry.label,
        type=kind,
        required=getattr(entry, "required", False),
        options=getattr(entry, "options", []),
        default=None if (value := getattr(entry, "value", "")) == "" else value,
        limits=limits.get(kind, {}),
    )
