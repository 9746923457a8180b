"""Amazon Bedrock's Converse protocol. botocore's threads borrow the call's exchange."""

import asyncio
import os
from collections.abc import Coroutine, Iterator
from typing import Any, TypeVar

import anyio.to_thread
import botocore.session
from botocore import UNSIGNED
from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from botocore.config import Config
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockProvider

from providers import errors
from providers.exchange import Exchange
from providers.target import Target
from providers.wire.attempt import Client
from providers.wire.transport import NO_KEY, current_call

T = TypeVar("T")

# Each stream waits in a thread, and anyio allows only 40 by default.
MAX_STREAMS = 1000
NOTHING_FROM_THE_MACHINE = {
    "profile": (None, None, None, None),
    "config_file": (None, None, os.devnull, None),
    "credentials_file": (None, None, os.devnull, None),
}


def connect(target: Target) -> Client:
    sdk = botocore.session.Session(session_vars=NOTHING_FROM_THE_MACHINE).create_client(
        "bedrock-runtime",
        region_name=target.region,
        endpoint_url=target.api_root,
        aws_access_key_id=NO_KEY,
        aws_secret_access_key=NO_KEY,
        # The exchange signs. In "auto" mode, botocore would ask the machine's metadata service.
        config=Config(
            signature_version=UNSIGNED, retries={"total_max_attempts": 1}, defaults_mode="legacy"
        ),
    )
    sdk.meta.events.register("before-send", _send)
    return Client(
        BedrockConverseModel(target.model_name, provider=BedrockProvider(bedrock_client=sdk))
    )


def _send(request: AWSPreparedRequest, **_: object) -> AWSResponse:
    exchange = current_call.get().exchange

    async def send() -> AWSResponse:
        anyio.to_thread.current_default_thread_limiter().total_tokens = MAX_STREAMS
        response = await exchange.send(
            request.method, request.url, {"content-type": "application/json"}, request.body
        )
        return AWSResponse(request.url, response.status, dict(response.headers), Body(exchange))

    return _wait_for(exchange, send())


class Body:
    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange

    def stream(self) -> Iterator[bytes]:
        while data := _wait_for(self.exchange, self.exchange.read()):
            yield data

    def close(self) -> None:
        """The exchange hangs up when it ends."""


def _wait_for(exchange: Exchange, work: Coroutine[Any, Any, T]) -> T:
    """The work ends with the exchange, so a stopped call leaves no request or thread behind."""

    async def within_exchange() -> T:
        if exchange.ended:
            work.close()
            raise errors.Interrupted(exchange.endpoint)
        exchange.borrower = asyncio.current_task()
        return await work

    return asyncio.run_coroutine_threadsafe(within_exchange(), exchange.loop).result()
