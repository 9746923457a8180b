"""Reads a JSON Schema as the controls of a form, once for the chat page and the basic view."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import JsonValue

from tenants.api.bodies import Shown

# PostgreSQL does not keep the order of an object's keys, so a schema states it.
ORDER = "propertyOrdering"
SHORT_TEXT_CHARACTERS = 500
# Each is matched whole, and reads the same to RE2 and to a browser's `pattern` attribute.
FORMAT_PATTERNS = {
    "email": r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+",
    "phone": r"\+?[ \(]*([0-9][ \(\)\.\/\-]*){5,20}",
    "uri": r"[Hh][Tt][Tt][Pp][Ss]?://[^\s\/?#]+([\/?#]\S*)?",
}

FieldType = Literal[
    "text", "long_text", "number", "yes_no", "date", "email", "phone", "url", "dropdown"
]
FORMAT_TYPES: dict[str, FieldType] = {
    "date": "date",
    "email": "email",
    "phone": "phone",
    "uri": "url",
}
_LIMITS = {"minimum": "min", "maximum": "max", "minLength": "minlength", "maxLength": "maxlength"}


class Control(Shown):
    path: list[str]  # where its value lies in the answer
    label: str
    help: str = ""
    required: bool = False
    # `choices` takes several of the options. What has no better control is typed as `json`.
    type: FieldType | Literal["choices", "json"]
    options: list[JsonValue] = []
    default: JsonValue = None
    limits: dict[str, str] = {}  # as HTML attributes


def properties_of(schema: Mapping[str, Any]) -> dict[str, Any]:
    properties, order = schema.get("properties", {}), schema.get(ORDER)
    known = (
        [name for name in map(str, order) if name in properties] if isinstance(order, list) else []
    )
    return {name: properties[name] for name in (*known, *properties)}


def controls_of(schema: Mapping[str, Any]) -> list[Control]:
    return list(_controls(schema, [], required=True))


def _controls(
    schema: Any, path: list[str], *, required: bool, within: str = ""
) -> Iterator[Control]:
    schema = schema if isinstance(schema, dict) else {}
    label = schema.get("title") or (path[-1].replace("_", " ").capitalize() if path else "")
    label = f"{within}: {label}" if within else label
    # A choice between shapes, or a reference, can ask for more than its own properties say.
    if schema.get("properties") and not schema.keys() & {"$ref", "allOf"}:
        for name, inner in properties_of(schema).items():
            needed = required and name in schema.get("required", ())
            yield from _controls(
                inner, [*path, name], required=needed, within=label if path else ""
            )
        return
    items = schema["items"] if isinstance(schema.get("items"), dict) else {}
    limits = {name: str(schema[key]) for key, name in _LIMITS.items() if key in schema}
    if pattern := FORMAT_PATTERNS.get(schema.get("format", "")):
        limits["pattern"] = pattern
    if (kind := type_of(schema)) == "number":
        limits["step"] = "1" if schema["type"] == "integer" else "any"
    default = schema.get("default")
    yield Control(
        path=path,
        label=label,
        help=schema.get("description", ""),
        required=required,
        type=kind or ("choices" if "enum" in items else "json"),
        options=schema.get("enum", items.get("enum", [])),
        default=default if kind or isinstance(default, list) or "enum" not in items else None,
        limits=limits,
    )


def type_of(schema: Mapping[str, Any]) -> FieldType | None:
    if "enum" in schema:
        return "dropdown"
    named = schema.get("type")
    match [name for name in (named if isinstance(named, list) else [named]) if name != "null"]:
        case ["boolean"]:
            return "yes_no"
        case ["number" | "integer"]:
            return "number"
        case ["string"]:
            is_long = schema.get("maxLength", 0) > SHORT_TEXT_CHARACTERS
            return FORMAT_TYPES.get(schema.get("format", ""), "long_text" if is_long else "text")
    return None
