"""Keeps a session for each thread and tool, until it has been idle for KOINON_IDLE_TTL.

A session can hold state, so threads never share one.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from django.conf import settings

from tools.credentials import Credential
from tools.kinds.mcp.sessions import Session
from tools.protocol import Call


@dataclass
class _Held:
    session: Session
    users: int = 0
    timer: asyncio.TimerHandle | None = None


_held: dict[object, _Held] = {}
_closing: set[asyncio.Task[None]] = set()


@asynccontextmanager
async def session_for(call: Call, credential: Credential) -> AsyncIterator[Session]:
    tool, context, loop = call.tool, call.context, asyncio.get_running_loop()
    key = (loop, tool.id, tool.base_url, tool.trusted_origin, context.thread_id or call.id)
    held = _held.get(key) or _held.setdefault(key, _Held(Session(tool, credential)))
    held.session.credential = credential
    held.users += 1
    if held.timer:
        held.timer.cancel()
    try:
        yield held.session
    finally:
        held.users -= 1
        if context.thread_id is None:
            await _held.pop(key).session.close()
        elif not held.users:
            held.timer = loop.call_later(settings.KOINON_IDLE_TTL, _free, key)


def _free(key: object) -> None:
    _closing.add(task := asyncio.create_task(_held.pop(key).session.close()))
    task.add_done_callback(_closing.discard)
