"""What the forms of a card or a layout post: an answer to a call, or the person's next message."""

import math
from typing import Any
from uuid import UUID

import orjson
from django.http import QueryDict
from django.utils.translation import gettext as _

from chat.cards.layouts import control_of, inputs_of, tree_of
from chat.exports.transcripts import branch
from chat.runs.answers import ToolAnswer, answer_call
from chat.threads.parts import ToolCallPart
from tenants.actor import Actor
from tenants.errors import Conflict, Invalid, NotFound
from tools.calls import MAX_ANSWER_BYTES
from tools.controls import Control
from tools.keys import set_key
from tools.kinds.present import components as c
from tools.models import Tool
from tools.protocol import Card


def field_name(control: Control) -> str:
    return "/".join(["field", *control.path])


def answer(actor: Actor, thread_id: UUID, form: QueryDict) -> None:
    run_id, call = _call(actor, thread_id, form)
    if call.status != "needs_you" or not (card := call.card):
        raise Conflict(_("This call is not waiting for an answer any more."), code="NOT_WAITING")
    accepted = "decline" not in form
    result: Any = {"approved": accepted}
    if comment := form.get("comment", "").strip():
        result["comment"] = comment
    if card.kind == "form":
        result = _checked(card, _filled(card.controls, form)) if accepted else None
    if card.kind == "key" and accepted:
        tool = Tool.objects.visible_to(actor).get_or_not_found(card.tool_id)
        set_key(actor, tool, form.get("key", ""))
    given = ToolAnswer(tool_call_id=call.tool_call_id, result=result, is_error=result is None)
    answer_call(actor, run_id, given)


def action_text(actor: Actor, thread_id: UUID, form: QueryDict) -> str:
    nodes = tree_of(_call(actor, thread_id, form)[1], {})[1]
    node = next((each for each in nodes if str(each.index) == form.get("component")), None)
    if not node or not (action := getattr(node.component, "action", None)):
        raise NotFound
    entered = None
    if isinstance(node.component, c.Form):
        entered = _entered(inputs_of(node), form)
    elif isinstance(node.component, c.Entry):
        entered = _entered([node.component], form).get(node.component.name)
    values = (orjson.dumps(value).decode() for value in (entered, action.payload))
    return " ".join(["Action:", action.type, *values])


def _call(actor: Actor, thread_id: UUID, form: QueryDict) -> tuple[UUID | None, ToolCallPart]:
    for message in branch(actor, thread_id, form.get("message_id"), limit=1).messages:
        for part in message.parts:
            if isinstance(part, ToolCallPart) and part.tool_call_id == form.get("tool_call_id"):
                return message.run_id, part
    raise NotFound


def _entered(inputs: list[c.Entry], form: QueryDict) -> dict[str, Any]:
    unticked = {each.name for each in inputs if isinstance(each, c.Checkbox)}
    entered: dict[str, Any] = _filled([control_of(each) for each in inputs], form)
    return entered | dict.fromkeys(sorted(unticked - entered.keys()), False)


def _filled(controls: list[Control], form: QueryDict) -> Any:
    """An empty control is left out."""
    root: dict[str, Any] = {"": {}}
    for control in controls:
        typed = [text.strip().replace("\r\n", "\n") for text in form.getlist(field_name(control))]
        values = [_read(control, text) for text in typed if text]
        if not values and not control.required:
            continue
        if not values and control.type != "choices":
            raise Invalid(_("Fill in “%(label)s”.") % {"label": control.label})
        *outer, name = "", *control.path
        within = root
        for step in outer:
            within = within.setdefault(step, {})
        within[name] = values if control.type == "choices" else values[0]
    return root[""]


def _read(control: Control, text: str) -> Any:
    try:
        if control.type == "number":
            if not math.isfinite(number := float(text)):
                raise ValueError(text)
            return int(number) if number.is_integer() and abs(number) < 2**53 else number
        if control.type in ("yes_no", "dropdown", "choices", "json"):
            return orjson.loads(text)
    except ValueError:
        raise Invalid(_("“%(label)s” cannot be read.") % {"label": control.label}) from None
    return text


def _checked(card: Card, filled: Any) -> Any:
    """Before it is given, since an answer that the call refuses cannot be given again."""
    from tools.schemas import problem_with

    try:
        is_too_long = len(orjson.dumps(filled)) > MAX_ANSWER_BYTES
    except orjson.JSONEncodeError:
        is_too_long = True
    if is_too_long:
        raise Invalid(_("The answer is larger than 32 KiB."))
    if problem := problem_with(filled, card.answer_schema, formats=True):
        raise Invalid(_("This does not fit the form: %(cause)s") % {"cause": problem})
    return filled
