"""Asks a provider which models it offers. This needs no SDK and uses no tokens."""

import re
from dataclasses import dataclass, replace

from providers import errors
from providers.exchange import call_json
from providers.target import Endpoint, Protocol

PATIENCE_SECONDS = 20
CONTEXT_KEYS = ("context_length", "context_window", "max_model_len", "max_input_tokens")


@dataclass(frozen=True, order=True)
class Listed:
    name: str
    context_tokens: int | None = None


def find(listing: list[Listed], name: str) -> Listed | None:
    spellings = (name, f"{name}:latest", name.removeprefix("models/"))
    return next((listed for listed in listing if listed.name in spellings), None)


async def list_models(endpoint: Endpoint) -> list[Listed]:
    endpoint = replace(endpoint, timeout_seconds=min(endpoint.timeout_seconds, PATIENCE_SECONDS))
    try:
        sizes = await _sizes_by_name(endpoint)
        return [
            Listed(name, size if isinstance(size, int) and 256 <= size < 2**31 else None)
            for name, size in sorted(sizes.items())
            if name.isprintable()
        ]
    except (LookupError, TypeError, AttributeError):
        raise errors.NotAnApi(endpoint) from None
    except errors.ModelNotFound:
        raise errors.NoList(endpoint) from None


async def _sizes_by_name(endpoint: Endpoint) -> dict[str, object]:
    root = endpoint.api_root
    if endpoint.protocol == Protocol.GEMINI:
        found = await call_json(endpoint, f"{root}/v1beta/models?pageSize=1000")
        return {
            model["name"].removeprefix("models/"): model.get("inputTokenLimit")
            for model in found["models"]
            if "generateContent" in model.get("supportedGenerationMethods", ())
        }
    if endpoint.protocol == Protocol.BEDROCK:
        # Amazon lists models on a sister host.
        root = re.sub(
            r"^https://bedrock-runtime(\.[\w-]+\.amazonaws\.com)$", r"https://bedrock\1", root
        )
        models = await call_json(endpoint, f"{root}/foundation-models?byOutputModality=TEXT")
        profiles = await call_json(endpoint, f"{root}/inference-profiles?maxResults=1000")
        names = [model["modelId"] for model in models["modelSummaries"]]
        names += [each["inferenceProfileId"] for each in profiles["inferenceProfileSummaries"]]
        return dict.fromkeys(names)
    path = "/v1/models?limit=1000" if endpoint.protocol == Protocol.ANTHROPIC else "/models"
    found = await call_json(endpoint, root + path)
    return {
        model["id"]: next(filter(None, map(model.get, CONTEXT_KEYS)), None)
        for model in (found if isinstance(found, list) else found["data"] or ())
    }
