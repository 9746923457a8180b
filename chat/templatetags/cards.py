"""What the templates of calls, cards and layouts need."""

import re
from decimal import Decimal
from itertools import zip_longest
from typing import Any

import orjson
from django import template
from django.forms.utils import flatatt
from django.http import QueryDict
from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from chat.cards import charts, layouts, posts
from chat.cards.exact import exact
from chat.threads.parts import ToolCallPart
from tools.controls import Control
from tools.kinds.present.data import Grid

SHOWN_RESULT_CHARACTERS = 4000
_YEARS = {str(year) for year in range(1900, 2100)}
# A type, then two values of compact JSON.
_ACTION = re.compile(r'Action: ([\w.-]+) ((?:"(?:[^"\\]|\\.)*+"|[^\s"])++) (\{.*\})')

register = template.Library()
register.filter(exact)
register.simple_tag(charts.svg_of, name="chart")


@register.filter
def status_word(call: ToolCallPart) -> str:
    return {
        "queued": pgettext("call", "Queued"),
        "running": pgettext("call", "Running"),
        "needs_you": pgettext("call", "Needs you"),
        "done": pgettext("call", "Done"),
        "declined": pgettext("call", "Declined"),
        "failed": pgettext("call", "Failed"),
        "outcome_unknown": pgettext("call", "Outcome unknown"),
    }["declined" if call.error == "DECLINED" else call.status]


@register.filter
def printed(result: Any) -> str:
    text = (
        result
        if isinstance(result, str)
        else orjson.dumps(result, option=orjson.OPT_INDENT_2).decode()
    )
    return exact(text[:SHOWN_RESULT_CHARACTERS] + "…" * (len(text) > SHOWN_RESULT_CHARACTERS))


@register.filter
def is_figure(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


@register.filter
def cell(value: Any) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if is_figure(value):
        # A year takes no separator.
        digits = "-2" if abs(value) >= 1 else "-4"
        return floatformat(value, digits + ("" if str(value) in _YEARS else "g"))
    return (
        "–" if value is None else value if isinstance(value, str) else orjson.dumps(value).decode()
    )


@register.filter
def action(text: str) -> dict[str, Any] | None:
    """A message that a layout sent, in parts that a person can read."""
    if not (found := _ACTION.fullmatch(text)):
        return None
    try:
        entered, payload = orjson.loads(found[2]), orjson.loads(found[3])
    except ValueError:
        return None
    entries = entered if isinstance(entered, dict) else {} if entered is None else {"": entered}
    values = [
        (name.replace("_", " "), cell(value))
        for name, value in [*entries.items(), *payload.items()]
    ]
    return {"name": re.sub(r"[_.-]+", " ", found[1]), "entries": values}


@register.simple_tag(takes_context=True)
def layout(context: template.Context, call: ToolCallPart) -> list[layouts.Node]:
    return layouts.tree_of(call, context.get("evidence") or {})[0]


@register.simple_tag(takes_context=True)
def is_presented(context: template.Context, call: ToolCallPart) -> bool:
    """A layout in the same reply shows this call's result, and names it as its source."""
    if not (call.read_only and call.evidence_ids and (message := context.get("message"))):
        return False
    bound = {id for each in layouts.layouts_in(message) for id in each.evidence.values()}
    return any(str(id) in bound for id in call.evidence_ids)


@register.simple_tag(takes_context=True)
def image_address(context: template.Context, node: layouts.Node) -> str:
    """Empty if it cannot be shown: nothing is fetched for a PDF."""
    if context.get("printing"):
        return str((context.get("pictures") or {}).get(node.file_id, ""))
    if node.file_id:
        return reverse("original", args=[context["thread"].tenant_id, node.file_id])
    return getattr(node.component, "src", "")


@register.inclusion_tag("chat/cards/control.html", takes_context=True)
def control(
    context: template.Context, control: Control, form: str, look: str = ""
) -> dict[str, Any]:
    """`form` is the id of the form that it belongs to. After a refusal it holds what was posted."""
    name, posted = posts.field_name(control), _posted(context)
    choices = (
        [(_("Yes"), True), (_("No"), False)]
        if control.type == "yes_no"
        else [(cell(each), each) for each in control.options]
    )
    values: Any = control.default if control.type == "choices" else [control.default]
    is_text = not choices and control.type != "json"
    held = [str(each) if is_text else _json(each) for each in values or () if each is not None]
    if posted.get("form") == form:
        held = posted.getlist(name)
    return {
        "control": control,
        "look": look or control.type,
        "input_type": {"phone": "tel"}.get(control.type, control.type),
        "attributes": flatatt(
            {
                "name": name,
                "form": form,
                "required": control.required and control.type != "choices",
                **control.limits,
            }
        ),
        "value": held[0] if held else "",
        "choices": [(word, _json(each), _json(each) in held) for word, each in choices],
        "printing": context.get("printing"),
    }


def _posted(context: template.Context) -> QueryDict:
    posted: QueryDict = context["request"].POST if "request" in context else QueryDict()
    return posted


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()


@register.simple_tag(takes_context=True)
def form_id(context: template.Context, component: int | None = None) -> str:
    message = getattr(context.get("message"), "id", "")
    return f"form-{message}-{context['part'].tool_call_id}-{component}"


@register.filter
def headings(grid: Grid) -> list[tuple[str, Any]]:
    """Each with its first value, which says how it is aligned."""
    return list(zip_longest(grid.columns, grid.rows[0] if grid.rows else ()))
