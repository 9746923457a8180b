"""The layout's schema as a model is sent it: small, and in keywords that every provider takes."""

from functools import cache
from typing import Any

from tools.kinds.present.components import Layout

# Limits are left out. A layout that breaks one goes back to the model with the cause.
_KEPT = ("type", "description", "enum", "required")


@cache
def parameters() -> dict[str, Any]:
    schema = Layout.model_json_schema()
    return _plain(schema, schema["$defs"])


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if reference := schema.get("$ref"):
        return _plain(definitions[reference.rpartition("/")[2]], definitions)
    plain = {key: schema[key] for key in _KEPT if key in schema}
    if "const" in schema:
        plain["enum"] = [schema["const"]]
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if properties := schema.get("properties"):
        # Models write keys in this order, and a component can be placed once these have come.
        first = [name for name in ("type", "id", "parent") if name in properties]
        plain["properties"] = {
            name: _plain(properties[name], definitions) for name in (*first, *properties)
        }
    if options := schema.get("anyOf") or schema.get("oneOf"):
        # Null is the same as left out, and an integer is a number.
        kept = [option for option in options if option.get("type") not in ("null", "integer")]
        kept = [_plain(option, definitions) for option in kept]
        plain |= kept[0] if len(kept) == 1 else {"anyOf": kept}
    return plain
