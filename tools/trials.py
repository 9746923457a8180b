"""An operator tries one of a tool's functions, through the same path as a run."""

import time
from typing import Any
from uuid import uuid4

import orjson
from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import JsonValue

from filters.chains import Hit, chain_for, log_hits
from tenants import hooks, outbound
from tenants.actor import Actor
from tenants.api.bodies import Shown
from tenants.errors import Conflict, Invalid
from tools import calls
from tools.kinds import kind_named
from tools.models import Tool
from tools.offers import offers_of
from tools.protocol import Call, Context, Outcome


class Trial(Shown):
    value: JsonValue
    error: str | None
    truncated: bool
    milliseconds: int


def try_function(actor: Actor, tool: Tool, name: str, arguments: Any, *, approved: bool) -> Trial:
    """`arguments` is an object, or its JSON. `approved` stands for the person's consent."""
    actor.require(Tool.WRITE, tool.space_id)
    spaces = actor.spaces.lineage(tool.space_id)
    chain = chain_for(actor.tenant_id, spaces, tool.filters.values_list("id", flat=True))
    offer = offers_of([(tool, kind_named(tool.kind), chain)]).get(name)
    if not (offer and offer.kind.outside):
        raise Invalid.field("function", _("This tool has no such function to try."))
    hits: list[Hit] = []
    written = arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()
    screening = calls.screen(offer, written, hits)
    call = Call(
        id=uuid4(),
        tool=tool,
        function=offer.function,
        arguments=screening.arguments,
        context=Context(actor=actor),
    )

    async def perform() -> Outcome:
        if card := await calls.question(offer, call, consented=approved, repeats=False):
            if card.kind == "key":
                raise Conflict(card.reason, code="TOOL_KEY_MISSING")
            raise Conflict(_("This makes a real call. Approve it first."), code="APPROVAL_REQUIRED")
        return await calls.perform(offer, call, hits)

    started = time.monotonic()
    outcome = screening.refusal or outbound.run(perform)
    milliseconds = round(1000 * (time.monotonic() - started))
    log_hits(actor, hits)
    with transaction.atomic():
        details = {"function": name, "error": outcome.error}
        hooks.changed(hooks.Change(actor, "tool.tried", str(tool.id), str(tool), after=details))
    return Trial(
        value=outcome.value,
        error=outcome.error,
        truncated=outcome.truncated,
        milliseconds=milliseconds,
    )
