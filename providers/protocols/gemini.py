"""Google's Gemini API. It sends many tokens an event, so it needs no tap."""

from google import genai
from google.genai.types import HttpOptions, HttpRetryOptions
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from providers.target import Target
from providers.wire.attempt import Client
from providers.wire.transport import NO_KEY, http_client


def connect(target: Target) -> Client:
    options = HttpOptions(
        base_url=target.api_root,
        api_version="v1beta",
        httpx_async_client=http_client(),
        retry_options=HttpRetryOptions(attempts=1),
    )
    sdk = genai.Client(vertexai=False, api_key=NO_KEY, http_options=options)
    return Client(GoogleModel(target.model_name, provider=GoogleProvider(client=sdk)))
