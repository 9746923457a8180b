"""Reads a layout, or says where and why it will not do. The model reads these messages."""

import re
from typing import Any

import orjson
from pydantic import ValidationError

from tenants.errors import Invalid
from tools.kinds.present import components as c

MAX_LAYOUT_BYTES = 64 * 1024
MAX_DEPTH = 8
MAX_BOUND = 40
MAX_PAYLOAD_BYTES = 2000
NAME_WORDS = 6  # A verified agent's label is a name, and no sentence.
_NEVER_SHOWN = {"type", "id", "parent", "source", "action", "name", "column", "row", "columns"}


class Unfit(Invalid):
    code = "INVALID_ARGUMENTS"

    def __init__(self, index: int, key: str, cause: str) -> None:
        super().__init__(f"$.components[{index}]{'.' if key else ''}{key}: {cause}")


def read_layout(arguments: dict[str, Any]) -> list[c.Component]:
    if isinstance(listed := arguments.get("components"), list):
        arguments = arguments | {"components": [_without_nulls(each) for each in listed]}
    if len(written := orjson.dumps(arguments)) > MAX_LAYOUT_BYTES:
        raise Invalid("$: A layout is at most 64 KiB. Bind large data with `source`.")
    try:
        # Strictly, because the browser draws the arguments as they were written.
        components = c.Layout.model_validate_json(written, strict=True).components
    except ValidationError as error:
        faults = [f"{_path(each['loc'])}: {each['msg'][:400]}" for each in error.errors()[:8]]
        raise Invalid("\n".join(faults)) from None
    if sum(isinstance(each, c.Bound) for each in components) > MAX_BOUND:
        raise Invalid(f"$.components: A layout has at most {MAX_BOUND} tables, charts and facts.")
    lineages: dict[str, list[c.Container]] = {"": []}
    names: set[tuple[str, str]] = set()
    for index, component in enumerate(components):
        if (above := lineages.get(component.parent)) is None:
            raise Unfit(index, "parent", "It must be the id of an earlier container.")
        if fault := _misplaced(component, above, names) or _inconsistent(component):
            raise Unfit(index, *fault)
        if isinstance(component, c.Container) and component.id:
            if component.id in lineages:
                raise Unfit(index, "id", "An earlier component has this id.")
            lineages[component.id] = [*above, component]
    return components


def refuse_typed_values(components: list[c.Component]) -> None:
    """A verified agent may name things, but every statement and figure must come from evidence."""
    for index, component in enumerate(components):
        if isinstance(component, c.Bound) and not component.source:
            raise Unfit(index, "source", "This agent cannot type values: name their evidence.")
        if isinstance(component, c.Alert | c.Badge | c.Caption | c.Markdown | c.Text):
            raise Unfit(index, "type", "This agent cannot show text that it wrote.")
        for key, value in component.model_dump(exclude=_NEVER_SHOWN | {"src"}).items():
            if re.search(r"\d", str(value)):
                raise Unfit(index, key, "This agent cannot type figures, even in a label.")
            if not all(map(is_name, value if isinstance(value, list) else [value])):
                raise Unfit(index, key, f"This agent cannot write more than {NAME_WORDS} words.")


def is_name(label: object) -> bool:
    return len(re.findall(r"[^\W_]+", str(label))) <= NAME_WORDS


def _without_nulls(component: Any) -> Any:
    if not isinstance(component, dict):
        return component
    return {key: value for key, value in component.items() if value is not None}


def _path(location: tuple[int | str, ...]) -> str:
    steps = (*location[:2], *location[3:])  # The third is the component's type.
    return "$" + "".join(f"[{s}]" if isinstance(s, int) else f".{s[:60]}" for s in steps)


def _misplaced(
    component: c.Component, above: list[c.Container], names: set[tuple[str, str]]
) -> tuple[str, str] | None:
    form = next((outer for outer in above if isinstance(outer, c.Form)), None)
    if len(above) >= MAX_DEPTH:
        return "parent", f"A layout is at most {MAX_DEPTH} levels deep."
    if isinstance(component, c.ListViewItem) != bool(above and isinstance(above[-1], c.ListView)):
        return "parent", "A ListViewItem goes in a ListView, and nothing else does."
    if form and isinstance(component, c.Form):
        return "parent", "A Form cannot hold another."
    if isinstance(component, c.Entry):
        if not (form or component.action):
            return "action", "An input needs an action, or a Form around it."
        if form and (form.id, component.name) in names:
            return "name", "Another input of this Form has this name."
        names.add((form.id if form else "", component.name))
    return None


def _inconsistent(component: c.Component) -> tuple[str, str] | None:
    action = getattr(component, "action", None)
    if action and len(orjson.dumps(action.payload)) > MAX_PAYLOAD_BYTES:
        return "action.payload", f"It is at most {MAX_PAYLOAD_BYTES} bytes."
    if isinstance(component, c.Choice) and component.value not in ("", *component.options):
        return "value", "It must be one of the options."
    if isinstance(component, c.Fact) and (component.value is None) == (not component.source):
        return "value", "Give either value or source."
    if isinstance(component, c.Tabular):
        if (component.rows is None) == (not component.source):
            return "rows", "Give either columns and rows, or source."
        for number, row in enumerate(component.rows or ()):
            if len(row) != len(component.columns):
                return f"rows[{number}]", "It needs one value for each of the columns."
    return None
