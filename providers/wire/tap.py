"""The tap: events that hold only more text skip the SDK and pydantic-ai, which cost far more.

Events are handed on one at a time, and pydantic-ai asks for the next only when it has dealt with
the last. So if a plain piece came out of it unchanged, it is holding nothing back, and would treat
the next plain piece on that channel in the same way.
"""

import re
from collections.abc import AsyncIterator, Hashable
from typing import Any

import orjson

from providers.exchange import Exchange
from providers.wire.answer import Answer, Writer

Json = dict[str, Any]

# What may begin a think tag, or belong to a special token that pydantic-ai has escaped.
find_markup = re.compile("[<\\[\\]◁\u200b-\u200d\u2060\ufeff]").search


class Dialect:
    """How one protocol's events look. One is made for each stream."""

    def more_text(self, event: Json) -> tuple[Hashable, str] | None:
        """The channel and the piece, if the event holds nothing else."""
        return None

    def mend(self, event: Json) -> list[Json] | None:
        """What pydantic-ai should read instead, if it would misread this."""
        return None


async def tapped(exchange: Exchange, dialect: Dialect, answer: Answer) -> AsyncIterator[bytes]:
    """The server-sent events that pydantic-ai still has to read."""
    open_channel: Hashable = None
    write: Writer | None = None
    unfinished = bytearray()
    more = True
    while more:
        data = await exchange.read()
        if not data:
            more, data = False, b"\n\n"
        if b"\r" in data:
            data = data.replace(b"\r", b"")
        if unfinished:
            searched = len(unfinished) - 1
            unfinished += data
            if unfinished.find(b"\n\n", searched) < 0:
                exchange.check_size(len(unfinished))
                continue
            data = bytes(unfinished)
            unfinished.clear()
        blocks = data.split(b"\n\n")
        unfinished += blocks.pop()

        for block in blocks:
            head, _, payload = block.partition(b"data:")
            try:
                event = orjson.loads(payload)
                found = dialect.more_text(event)
                mended = None if found else dialect.mend(event)
            except (ValueError, LookupError, TypeError, AttributeError):
                found = mended = (
                    None  # A comment, [DONE] or something malformed: the SDK knows what to do.
                )
            if found and find_markup(found[1]):
                found = None
            if found and write and found[0] == open_channel:
                write(found[1])
                continue

            answer.latest = write = None
            if mended:
                yield b"".join(head + b"data: " + orjson.dumps(each) + b"\n\n" for each in mended)
            elif block:
                yield block + b"\n\n"
            if found and answer.latest and answer.latest[0] == found[1] and not found[1].isspace():
                open_channel, write = found[0], answer.latest[1]
