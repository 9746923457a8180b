"""Makes one score from a passage's BM25 and its similarity."""

from collections.abc import Callable, Mapping
from typing import TypeVar

K = TypeVar("K")

CANDIDATES = 100
# Similarity's share of the score. Where the model does not know the language, it only breaks ties.
KNOWN_LANGUAGE, OTHER_LANGUAGE = 0.5, 0.05


def _scaled(scores: Mapping[K, float], floor: float) -> dict[K, float]:
    span = max(scores.values(), default=0) - floor
    return {key: (score - floor) / span if span > 0 else 0 for key, score in scores.items()}


def fuse(
    keyword: Mapping[K, float], similarity: Mapping[K, float], knows: Callable[[K], bool]
) -> dict[K, float]:
    """A passage that has no vector yet competes on its keywords alone."""
    words = _scaled(keyword, 0)
    # Among a handful of passages, the least similar is not thereby unrelated.
    floor = min(min(similarity.values(), default=0), max(similarity.values(), default=0) - 0.1)
    meaning = _scaled(similarity, floor)
    fused = {}
    for key, score in words.items():
        share = KNOWN_LANGUAGE if knows(key) else OTHER_LANGUAGE
        fused[key] = (1 - share) * score + share * meaning.get(key, score)
    return fused
