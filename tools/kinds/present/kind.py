"""The `present` tool: checks a layout and its bindings. Whoever shows the thread draws it."""

import asyncio
import re
from typing import Any

import orjson
from django.utils.translation import gettext as _

from audit.findings import Finding, ToolReply
from audit.queries import Query
from tenants import configuration
from tenants.actor import Actor
from tenants.database import in_database
from tenants.errors import Invalid
from tools.kinds.present import components as c
from tools.kinds.present.data import Unreadable, grid_for, is_typed, value_for
from tools.kinds.present.images import Settings, attached, hosts_of, is_listed
from tools.kinds.present.layouts import Unfit, is_name, read_layout, refuse_typed_values
from tools.kinds.present.schema import parameters
from tools.models import Catalogue, Tool
from tools.protocol import Call, Kind, Outcome, ToolFunction

GUIDE = """\
Shows the user a dashboard, table, chart, comparison, list or form. It returns at once. \
Do not repeat in your text what it shows.
List the components in reading order. To nest one, set its `parent` to the `id` of an earlier \
Box, Card, Carousel, Col, Form, ListView or Row. Example: \
[{"type":"Row","id":"r"},{"type":"Fact","parent":"r","label":"Orders","value":12}]
Table, Chart and Fact should name their data instead of copying it: `source.evidence` is the \
label of an earlier query or tool result, and `source.path` a JSON Pointer into a tool's reply, \
such as "/items". With a source, `columns` picks columns by name. Without, give `columns` and \
`rows`.
When the user triggers an `action`, their next message is `Action: <type> <input JSON> \
<payload JSON>`. An input needs an action, or a Form around it.
An Image's src is "attachment:1" for the first image that the user attached, and so on."""
SHOWN = "The user now sees the layout. Do not repeat its contents."


class PresentKind(Kind):
    shows_progress = True
    result_stages = ()  # Its result is only ids, which a detector could take for a phone number.

    def settle(self, tool: Tool, actor: Actor, previous: Tool | None) -> None:
        try:
            tool.definition = Settings.read(tool.definition).model_dump()
        except Invalid as error:
            raise Invalid.field("definition", error.detail) from None

    def functions(self, tool: Tool) -> list[ToolFunction]:
        hosts = ", ".join(hosts_of(tool))
        elsewhere = f" It can also be an https address on: {hosts}." if hosts else ""
        guide = f"{GUIDE}{elsewhere}\n{tool.description}".strip()
        return [
            ToolFunction(name="present", description=guide, parameters=parameters(), read_only=True)
        ]

    def problem(self, function: ToolFunction, arguments: dict[str, Any]) -> str | None:
        try:
            read_layout(arguments)
        except Invalid as error:
            return error.detail
        return None

    async def call(self, call: Call) -> Outcome:
        components = read_layout(call.arguments)
        if call.context.verified:
            refuse_typed_values(components)
        is_bound = any(isinstance(each, c.Bound) and each.source for each in components)
        findings = await call.context.findings() if is_bound else []
        evidence = await asyncio.to_thread(_bind_all, components, findings, call.context.verified)
        presented = c.Presented(evidence=evidence)
        for index, image in enumerate(components):
            if isinstance(image, c.Image) and not is_listed(image.src, hosts_of(call.tool)):
                if not (file_id := await in_database(attached, call.context, image.src)):
                    raise Unfit(index, "src", "It is neither an attachment nor on a listed host.")
                presented.files[str(index)] = str(file_id)
        return Outcome(value=presented.model_dump(), text=SHOWN)


def _bind_all(
    components: list[c.Component], findings: list[Finding], verified: bool
) -> dict[str, str]:
    evidence = {}
    for index, each in enumerate(components):
        if isinstance(each, c.Fact | c.Tabular) and (found := _bind(index, each, findings)):
            if verified and is_typed(each, found):
                raise Unfit(index, "source", "This agent cannot show values written in its SQL.")
            if verified and isinstance(each, c.Tabular) and (alias := _statement_in(found)):
                raise Unfit(index, "source", f"Name the column {alias!r} briefly, with no figure.")
            evidence[str(index)] = str(found.id)
    return evidence


def _statement_in(finding: Finding) -> str | None:
    """An alias becomes a heading, so it is held to the rule for labels."""
    columns = finding.columns if isinstance(finding, Query) else []
    aliases = (each.name for each in columns if each.name != each.caption)
    return next((it for it in aliases if re.search(r"\d", it) or not is_name(it)), None)


def _bind(index: int, component: c.Fact | c.Tabular, findings: list[Finding]) -> Finding | None:
    try:
        finding = _named(component.source.evidence, findings) if component.source else None
        if isinstance(component, c.Fact):
            value_for(component, finding)
        else:
            grid_for(component, finding)
    except Unreadable as error:
        raise Unfit(index, "source" if component.source else "rows", str(error)) from None
    return finding


def _named(name: str, findings: list[Finding]) -> Finding:
    replies = [each for each in findings if isinstance(each, ToolReply)]
    matches = [each for each in findings if name in (each.label, str(each.id))]
    if len(matches := matches or [each for each in replies if each.function == name]) == 1:
        return matches[0]
    known = [
        f"{each.label} is {each.function}({orjson.dumps(each.arguments).decode()[:200]})"
        if isinstance(each, ToolReply)
        else f"{each.label} is a result of kind {each.kind}"
        for each in findings[-20:]
    ]
    raise Unreadable(f"{name!r} does not name one result. {'; '.join(known) or 'There is none'}.")


def furnish(actor: Actor) -> None:
    description = _("Shows dashboards, charts, tables and forms in the chat.")
    fields = {"slug": "present", "name": _("Generative UI"), "description": description}
    # Nothing leaves Koinon and nothing new is read, so any model may have it.
    tool = configuration.save(actor, Tool(), {**fields, "kind": "present", "privacy_level": 0})
    catalogue = Catalogue.objects.of(actor.tenant_id).get(slug="default")
    configuration.save(actor, catalogue, {"tools": [tool]})
