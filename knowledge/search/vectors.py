"""Passages' vectors in pgvector, with one HNSW index for each model."""

# ruff: noqa: S608 - a model's key is a hash of our own making

from collections.abc import Sequence
from uuid import UUID

import orjson

from knowledge.search.keywords import IN_ITEMS, IN_SHELVES, Area
from tenants.database import query

EXACT_PASSAGES = 3000  # A smaller scope is scanned, which misses nothing.
WIDEST_INDEX = 4000  # Wider vectors are indexed by their signs, and then compared in full.

Vector = list[float]

_STORE = """
INSERT INTO knowledge_vector (passage, model, vector)
SELECT p.id, %s, l2_normalize(given.vector::vector)::halfvec
FROM unnest(%s::uuid[], %s::text[]) given(id, vector),
LATERAL (SELECT id FROM knowledge_passage WHERE id = given.id FOR KEY SHARE SKIP LOCKED) p
ON CONFLICT (passage) DO UPDATE SET model = excluded.model, vector = excluded.vector
"""
_WALK = """
SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true),
    set_config('hnsw.ef_search', %s, true), set_config('hnsw.scan_mem_multiplier', '4', true)
"""
_ASKED = "l2_normalize(%(vector)s::text::vector)::halfvec"


def _text(vector: Vector) -> str:
    return orjson.dumps(vector).decode()


def _indexed(value: str, width: int) -> tuple[str, str, str]:
    """The expression that is indexed, its operator class and its operator."""
    if width <= WIDEST_INDEX:
        return f"({value}::halfvec({width}))", "halfvec_ip_ops", "<#>"
    return f"(binary_quantize({value})::bit({width}))", "bit_hamming_ops", "<~>"


def _label(model: str, vector: Vector) -> str:
    # With the width, so that a provider which changes it cannot break the index.
    return f"{model}_{len(vector)}"


def store(model: str, passage_ids: Sequence[UUID], vectors: Sequence[Vector]) -> None:
    label = _label(model, vectors[0])
    if not query("SELECT to_regclass(%s)", [index := f"knowledge_vector_{label}"])[0][0]:
        expression, operators, _ = _indexed("vector", len(vectors[0]))
        query(
            f"CREATE INDEX IF NOT EXISTS {index} ON knowledge_vector"
            f" USING hnsw ({expression} {operators}) WHERE model = '{label}'"
        )
    query(_STORE, [label, list(passage_ids), list(map(_text, vectors))])


def remove(revision_id: UUID) -> None:
    query(
        "DELETE FROM knowledge_vector"
        " WHERE passage IN (SELECT id FROM knowledge_passage WHERE revision_id = %s)",
        [revision_id],
    )


def nearest(model: str, vector: Vector, area: Area, count: int) -> list[UUID]:
    """Call it inside a transaction, which bounds the settings that it makes."""
    label = _label(model, vector)

    def among(shelved: str) -> list[UUID]:
        found = query(
            f"""SELECT passage
            FROM (SELECT passage FROM knowledge_entry e WHERE {IN_ITEMS} UNION ALL ({shelved})) e,
            LATERAL (SELECT model, vector FROM knowledge_vector WHERE passage = e.passage LIMIT 1) v
            WHERE model = '{label}' ORDER BY vector <#> (SELECT {_ASKED}) LIMIT %(count)s::int""",
            area.parameters | {"vector": _text(vector), "count": count},
        )
        return [passage for (passage,) in found]

    if area.whole_passages > EXACT_PASSAGES:
        query(_WALK, [str(count)])
        stored, _, distance = _indexed("v.vector", len(vector))
        asked = _indexed(f"(SELECT {_ASKED})", len(vector))[0]
        found = among(
            f"""SELECT passage FROM knowledge_vector v WHERE model = '{label}'
            AND (SELECT {IN_SHELVES} FROM knowledge_entry e WHERE e.passage = v.passage)
            ORDER BY {stored} {distance} {asked}
            LIMIT %(count)s::int * {1 if len(vector) <= WIDEST_INDEX else 4}"""
        )
        # The walk gives up when nearly all that it meets is out of scope.
        if len(found) == count:
            return found
    return among(f"SELECT passage FROM knowledge_entry e WHERE {IN_SHELVES}")


def similarities(model: str, vector: Vector, passage_ids: list[UUID]) -> dict[UUID, float]:
    return dict(
        query(
            f"SELECT passage, -(vector <#> (SELECT {_ASKED})) FROM knowledge_vector"
            " WHERE passage = ANY(%(ids)s) AND model || '' = %(label)s",
            {"vector": _text(vector), "ids": passage_ids, "label": _label(model, vector)},
        )
    )
