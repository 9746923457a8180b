"""Anthropic's Messages protocol."""

from typing import Any

from anthropic import AsyncAnthropic, Omit
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from providers.target import Target
from providers.wire.attempt import Client
from providers.wire.tap import Dialect, Json, MoreText
from providers.wire.transport import NO_KEY, http_client

TEXT_FIELDS = {"text_delta": "text", "thinking_delta": "thinking"}


def connect(target: Target) -> Client:
    # The exchange lets this header through, so it must not come from ANTHROPIC_CUSTOM_HEADERS.
    headers: dict[str, Any] = {"anthropic-beta": Omit()}
    sdk = AsyncAnthropic(
        base_url=target.api_root,
        api_key=NO_KEY,
        http_client=http_client(),
        max_retries=0,
        default_headers=headers,
    )
    return Client(
        AnthropicModel(target.model_name, provider=AnthropicProvider(anthropic_client=sdk)),
        Messages,
    )


class Messages(Dialect):
    def more_text(self, event: Json) -> MoreText | None:
        if event["type"] == "content_block_delta" and (
            name := TEXT_FIELDS.get(event["delta"]["type"])
        ):
            piece = event["delta"][name]
            return ((event["index"], name), piece) if piece and isinstance(piece, str) else None
        return None
