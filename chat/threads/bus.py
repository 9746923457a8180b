"""Tells web processes of stored events. It may lose any of them: readers catch up by cursor."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from functools import cache
from typing import NamedTuple

import uvloop
from channels.layers import get_channel_layer
from redis import RedisError

logger = logging.getLogger(__name__)

GROUP = "events"
RETRY_SECONDS = 1


class Batch(NamedTuple):
    """Consecutive events of one thread, as JSON without their addresses."""

    thread_id: str
    after: int
    changes: list[str]
    stamp: str  # the tenant's, when they were stored


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """This process's long-lived loop."""
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="loop", daemon=True).start()
    return loop


class _Outbox:
    """Sends in order, and everything that gathered meanwhile as one message."""

    def __init__(self) -> None:
        self._batches: list[Batch] = []
        self._sending: asyncio.Task[None] | None = None

    def add(self, batches: list[Batch]) -> None:
        self._batches += batches
        if not self._sending or self._sending.done():
            self._sending = asyncio.create_task(self._send())

    async def _send(self) -> None:
        while self._batches:
            batches, self._batches = self._batches, []
            try:
                await get_channel_layer().group_send(GROUP, {"type": GROUP, "batches": batches})
            except (RedisError, OSError) as error:
                logger.warning("Redis is away, so readers are polling: %s", error)
                await asyncio.sleep(RETRY_SECONDS)
                self._batches.clear()


_outbox = _Outbox()
_starting = threading.Lock()


def publish(batches: list[Batch]) -> None:
    """From any thread, without waiting."""
    with _starting:
        loop = background_loop()
    loop.call_soon_threadsafe(_outbox.add, batches)


async def published() -> AsyncIterator[list[Batch]]:
    layer = get_channel_layer()
    while True:
        try:
            channel = await layer.new_channel()
            await layer.group_add(GROUP, channel)
            break
        except (RedisError, OSError):
            await asyncio.sleep(RETRY_SECONDS)
    while True:
        message = await layer.receive(channel)
        yield [Batch(*fields) for fields in message["batches"]]
