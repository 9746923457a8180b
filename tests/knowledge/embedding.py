"""A provider's embedding model, for the scripted server."""

import json
import zlib

from tests.fixtures.model import raw

# To this model, each of these pairs means the same.
SYNONYMS = {"physician": "doctor"}


def embeds(body):
    """A bag of words, as wide as the number in the model's name."""
    width, data = int(body["model"].rpartition("-")[2]), []
    for index, text in enumerate(body["input"]):
        vector = [0] * width
        for word in text.lower().split():
            vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % width] += 1
        data.append({"index": index, "embedding": vector})
    reply = {"data": data[::-1], "usage": {"prompt_tokens": 7}}
    return raw(json.dumps(reply).encode(), content_type="application/json")


def use_provider(organisation, model, width=64):
    model.default = embeds
    organisation.apply(
        {
            "providers": [{"slug": "lab", "base_url": model.url}],
            "models": [{"slug": "embedder", "provider": "lab", "name": f"words-{width}"}],
            "knowledge": {"embedding_model": "embedder"},
        }
    )
