"""BM25 in SQL: putting items into the index, taking them out, and scoring passages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import orjson

from knowledge.search.terms import STEMMERS, counted, term, words_of
from knowledge.splitting import with_context
from tenants.database import query

MOST_WORDS = 128
DEPTH = 1000  # Of each word's postings, this many of the strongest are read.
BATCH = 500


@dataclass(frozen=True)
class Area:
    """The part of the index that one search may read."""

    whole: list[int]  # shelves
    partial: list[int]  # shelves of which only `items` may be read
    items: list[UUID]
    languages: set[str]
    whole_passages: int
    # BM25's statistics come from these shelves alone, so scores say nothing of any other.
    passages: int
    length: int

    @classmethod
    def of(cls, owners: set[UUID], singles: Iterable[tuple[UUID, UUID]]) -> "Area":
        homes = dict(singles)
        shelves = query(
            "SELECT id, owner, language, passages, length FROM knowledge_shelf"
            " WHERE owner = ANY(%s)",
            [[*owners, *homes.values()]],
        )
        return cls(
            whole=[shelf[0] for shelf in shelves if shelf[1] in owners],
            partial=[shelf[0] for shelf in shelves if shelf[1] not in owners],
            items=list(homes),
            languages={shelf[2] for shelf in shelves},
            whole_passages=sum(shelf[3] for shelf in shelves if shelf[1] in owners),
            passages=sum(shelf[3] for shelf in shelves),
            length=sum(shelf[4] for shelf in shelves),
        )

    @property
    def parameters(self) -> dict[str, Any]:
        return {"whole": self.whole, "partial": self.partial, "items": self.items}


IN_SHELVES = "e.shelf = ANY(%(whole)s::int[])"
IN_ITEMS = "e.item = ANY(%(items)s::uuid[]) AND e.shelf + 0 = ANY(%(partial)s::int[])"

_UNINDEXED = """
SELECT p.id, i.id, coalesce(i.collection_id, i.id), r.language, r.name, p.heading, p.text
FROM knowledge_item i JOIN knowledge_revision r ON r.id = i.revision_id
JOIN knowledge_passage p ON p.revision_id = r.id
WHERE i.id = ANY(%s) AND i.state = 'ready' AND NOT i.draft
"""
_SHELF = """
INSERT INTO knowledge_shelf (owner, language) VALUES (%s, %s)
ON CONFLICT (owner, language) DO UPDATE SET owner = excluded.owner RETURNING id
"""
_ADD = """
INSERT INTO knowledge_entry (passage, item, shelf, language, length, terms, counts)
SELECT passage, item, shelf, language, length, terms, counts
FROM json_populate_recordset(NULL::knowledge_entry, %s::json)
"""


def remove(item_ids: Sequence[UUID]) -> None:
    query("DELETE FROM knowledge_entry WHERE item = ANY(%s)", [list(item_ids)])


def refresh(item_ids: Sequence[UUID]) -> int:
    """Make the index agree with these items as they are now. The caller has the tenant's turn."""
    remove(item_ids)
    rows = query(_UNINDEXED, [list(item_ids)])
    shelves = {place: query(_SHELF, place)[0][0] for place in {row[2:4] for row in rows}}
    for start in range(0, len(rows), BATCH):
        entries = []
        for passage, item, owner, language, *text in rows[start : start + BATCH]:
            counts = counted(with_context(*text), language)
            entries.append(
                {"passage": passage, "item": item, "shelf": shelves[owner, language]}
                | {"language": language, "length": counts.total()}
                | {"terms": list(counts), "counts": list(counts.values())}
            )
        query(_ADD, [orjson.dumps(entries).decode()])
    return len(rows)


_STOP_WORDS = """
SELECT code, word FROM unnest(%s::text[], %s::text[]) language(code, name)
JOIN pg_ts_dict d ON d.dictname = name || '_stem', unnest(%s::text[]) word
WHERE ts_lexize(d.oid, word) = '{}'
"""


def _asked(text: str, languages: set[str]) -> list[tuple[str, int, int, bool]]:
    """The query as each language reads it: (language, word's number, term, whether it scores).

    A stop word still counts towards how common the word is, or it would seem rare in the
    languages that do not drop it.
    """
    words = list(dict.fromkeys(words_of(text)))[:MOST_WORDS]
    stemmed = [code for code in languages if code in STEMMERS]
    stops = set(query(_STOP_WORDS, [stemmed, [STEMMERS[code] for code in stemmed], words]))
    asked = []
    for code in languages:
        scoring = {term(word, code) for word in words if (code, word) not in stops}
        terms = {term(word, code): number for number, word in enumerate(words)}
        asked += [(code, n, t, t in scoring or not scoring) for t, n in terms.items()]
    return asked


_SCORES = f"""
WITH found AS (
    SELECT s.id AS shelf, a.language, a.term, a.scores, t.passages,
        sum(t.passages) OVER (PARTITION BY a.word)::float8 AS total
    FROM knowledge_shelf s
    JOIN unnest(%(languages)s::text[], %(words)s::int[], %(terms)s::bigint[], %(scores)s::bool[])
        a(language, word, term, scores) USING (language),
    LATERAL (SELECT passages FROM knowledge_term WHERE shelf = s.id AND term = a.term LIMIT 1) t
    WHERE s.id = ANY(%(whole)s::int[] || %(partial)s::int[])
), weighed AS MATERIALIZED (
    SELECT *, ln(1 + (%(passages)s::float8 - total + 0.5) / (total + 0.5)) AS idf
    FROM found WHERE scores
), weights AS MATERIALIZED (
    SELECT DISTINCT language, term, idf FROM weighed
), strongest AS (
    SELECT p.entry FROM weighed w, LATERAL (
        SELECT entry, impact FROM knowledge_posting WHERE shelf = w.shelf AND term = w.term
        ORDER BY impact DESC LIMIT ceil(%(depth)s::float8 * w.passages / w.total)::int
    ) p
    WHERE w.shelf = ANY(%(whole)s::int[])
    GROUP BY p.entry ORDER BY sum(w.idf * p.impact) DESC LIMIT 2 * %(count)s::int
), candidates AS (
    SELECT entry FROM strongest
    UNION SELECT id FROM knowledge_entry e WHERE {IN_ITEMS}
    UNION SELECT id FROM knowledge_entry WHERE passage = ANY(%(also)s::uuid[])
), scored AS MATERIALIZED (
    SELECT e.passage, e.language, coalesce((
        SELECT sum(w.idf * koinon_bm25(e.counts[at], e.length / %(average)s::float8))
        FROM (SELECT idf, array_position(e.terms, term) AS at FROM weights
              WHERE language = e.language OFFSET 0) w
    ), 0) AS score
    FROM candidates c, LATERAL (SELECT * FROM knowledge_entry WHERE id = c.entry LIMIT 1) e
)
(SELECT * FROM scored WHERE score > 0 ORDER BY score DESC, passage LIMIT %(count)s::int)
UNION SELECT * FROM scored WHERE passage = ANY(%(also)s::uuid[])
"""  # noqa: S608 - only constants are put in


def scores(text: str, area: Area, count: int, also: list[UUID]) -> list[tuple[Any, ...]]:
    """(passage, language, score) for the best `count` passages, and for those in `also`."""
    asked = _asked(text, area.languages)
    columns = {
        name: [row[at] for row in asked]
        for at, name in enumerate(("languages", "words", "terms", "scores"))
    }
    statistics = {"passages": area.passages, "average": max(area.length / area.passages, 1.0)}
    wanted = {"count": count, "also": also, "depth": DEPTH}
    return query(_SCORES, area.parameters | columns | statistics | wanted)
