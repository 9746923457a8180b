"""A `present` call as a tree with its data, ready for a template."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from audit.findings import FINDING, Finding
from audit.models import Evidence
from chat.threads.events import Message
from chat.threads.parts import Part, ToolCallPart
from tenants.actor import Actor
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
    form: int | None  # the Form that it lies in
    children: list["Node"] = field(default_factory=list)

    @property
    def is_withheld(self) -> bool:
        return bool(getattr(self.component, "source", None)) and not self.finding

    @property
    def is_typed(self) -> bool:
        assert isinstance(self.component, c.Fact | c.Tabular)
        return is_typed(self.component, self.finding)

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


def bindings_of(part: Part) -> dict[str, str] | None:
    """None for anything but a layout that is on show. A shared copy keeps no result."""
    if (
        isinstance(part, ToolCallPart)
        and part.kind == "present"
        and part.status == "done"
        and part.result
    ):
        return c.Presented.read(part.result).evidence
    return None


def evidence_for(actor: Actor, thread_id: UUID, messages: Iterable[Message]) -> dict[str, Finding]:
    """What their layouts are bound to, as far as the reader may still read it."""
    parts = (part for message in messages for part in message.parts)
    ids = {each for part in parts for each in (bindings_of(part) or {}).values()}
    rows = Evidence.objects.visible_to(actor).filter(thread_id=thread_id, id__in=ids) if ids else []
    return {str(row.id): FINDING.validate_json(row.data) for row in rows}


def tree_of(part: ToolCallPart, evidence: Mapping[str, Finding]) -> tuple[list[Node], list[Node]]:
    """The roots, and every node."""
    if (bindings := bindings_of(part)) is None:
        return [], []
    roots: list[Node] = []
    nodes, containers = [], dict[str, Node]()
    for index, component in enumerate(read_layout(part.args)):
        outer = containers.get(component.parent)
        form = (
            (outer.index if isinstance(outer.component, c.Form) else outer.form) if outer else None
        )
        nodes.append(
            node := Node(index, component, evidence.get(bindings.get(str(index), "")), form)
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
