"""Embeddings in each provider's protocol."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from providers import gateway
from providers.errors import ModelUnavailable, NotAnApi
from providers.models import Model
from tenants import outbound
from tests.fixtures.model import raw

WIRES = [
    ("openai", "small", "/embeddings", {"data": [{"index": 0, "embedding": [1, 2]}]}),
    ("gemini", "g", "/v1beta/models/g:batchEmbedContents", {"embeddings": [{"values": [1, 2]}]}),
    (
        "bedrock",
        "titan:0",
        "/model/titan%3A0/invoke",
        {"embedding": [1, 2], "inputTextTokenCount": 1},
    ),
    ("bedrock", "cohere.e", "/model/cohere.e/invoke", {"embeddings": {"float": [[1, 2]]}}),
]


@pytest.mark.parametrize(("protocol", "name", "path", "reply"), WIRES)
def test_a_vector_is_asked_for_and_checked(organisation, model, protocol, name, path, reply):
    provider = {
        "slug": "lab",
        "protocol": protocol,
        "base_url": model.origin,
        "region": "us-east-1",
    }
    organisation.apply(
        {"providers": [provider], "models": [{"slug": "e", "provider": "lab", "name": name}]}
    )
    target = Model.objects.of(organisation.id).get(slug="e").target()

    def embed(level=25):
        work = gateway.embed(
            target, ["otter"], gateway.Caller(organisation.id), privacy_level=level
        )
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(outbound.run, lambda: work).result()

    sound = json.dumps(reply).encode()
    model.replies(raw(sound), raw(sound.replace(b"2]", b"null]")))
    assert embed() == [[1, 2]]
    assert (model.received[0].raw_path, "otter" in str(model.requests[0])) == (path, True)
    with pytest.raises(NotAnApi):
        embed()
    with pytest.raises(ModelUnavailable):
        embed(level=26)
    assert len(model.requests) == 2
