"""The kind of tool whose result is a person's answer."""

from typing import Any

import orjson
from django.utils.translation import gettext as _

from tenants.actor import Actor
from tenants.errors import Invalid
from tools.controls import ORDER, controls_of, properties_of
from tools.kinds.client.definition import Definition, checked, is_identifier, schema_of
from tools.models import Tool
from tools.protocol import APPROVAL_SCHEMA, Call, Card, Kind, ToolFunction


class ClientKind(Kind):
    def settle(self, tool: Tool, actor: Actor, previous: Tool | None) -> None:
        if not is_identifier(tool.slug):
            fault = _("The slug names the function, so it must start with a letter.")
            raise Invalid.field("slug", fault)
        try:
            tool.definition = checked(tool.definition).model_dump()
        except Invalid as error:
            raise Invalid.field("definition", error.detail) from None

    def functions(self, tool: Tool) -> list[ToolFunction]:
        arguments = schema_of(Definition.read(tool.definition).arguments)
        function = ToolFunction(
            name=tool.slug,
            description=tool.description or tool.name,
            parameters=_in_order(arguments),
            read_only=True,
        )
        return [function]

    def fingerprint(self, tool: Tool) -> object:
        return tool.definition

    async def card(self, call: Call) -> Card:
        card = card_of(call.tool)
        card.arguments = orjson.dumps(call.arguments).decode()
        return card


def card_of(tool: Tool) -> Card:
    definition = Definition.read(tool.definition)
    is_form = definition.card == "form"
    answer = schema_of(definition.answer)
    return Card(
        kind=definition.card,
        tool_id=tool.id,
        title=tool.name,
        answer_schema=answer if is_form else APPROVAL_SCHEMA,
        details=controls_of(schema_of(definition.arguments)) if definition.arguments else [],
        controls=controls_of(answer) if definition.answer else [],
    )


def _in_order(schema: Any) -> Any:
    """Without the keyword for order, which not every provider knows."""
    if not (isinstance(schema, dict) and "properties" in schema):
        return schema
    properties = {name: _in_order(inner) for name, inner in properties_of(schema).items()}
    return {key: schema[key] for key in schema if key != ORDER} | {"properties": properties}
