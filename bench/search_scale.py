"""Compares search over 10,000 and 100,000 passages, in the whole index and in 1% of it.

    python -m bench.search_scale SET WORK

Run `bench.retrieval` on WORK first. SET's collection is then padded in the database, since
embedding so much text takes an hour: each added passage is random sentences of documents that
answer no query, with a blurred copy of the vector of one. That spoils WORK for `bench.retrieval`.
"""

import argparse
import os
import random
import statistics
import time
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import django
import numpy as np
import orjson

from bench.retrieval import cpu_seconds, library, ndcg, questions, search

NARROW = "narrow"
QUERIES = 150


def pad(slug, total, sources):
    from knowledge.models import Collection, Item, Passage, Revision
    from knowledge.search import keywords
    from tenants.database import query

    collection = Collection.objects.everywhere().get(slug=slug)
    passages = Passage.objects.of(tenant := collection.tenant_id)
    missing = total - passages.filter(revision__item__collection=collection).count()
    chance, noise = random.Random(total), np.random.default_rng(total)
    sentences = [sentence for text, _, _ in sources for sentence in text.split(". ")]
    for start in range(0, missing, 5000):
        with django.db.transaction.atomic():
            ids = {"tenant_id": tenant}
            item = Item.objects.everywhere().create(
                **ids, collection=collection, name="padding", state="ready", revision_id=uuid4(),
                embedded_with=(label := sources[0][1]).partition("_")[0],
            )  # fmt: skip
            revision = Revision.objects.everywhere().create(
                **ids, id=item.revision_id, item=item, size=0, language="en"
            )
            added = passages.bulk_create(
                Passage(
                    **ids,
                    revision=revision,
                    position=n,
                    text=". ".join(chance.sample(sentences, 7)),
                )
                for n in range(min(5000, missing - start))
            )
            copies = np.array([chance.choice(sources)[2] for _ in added])
            copies += noise.normal(0, 0.4 / copies.shape[1] ** 0.5, copies.shape)
            query(
                "INSERT INTO knowledge_vector SELECT id, %s, l2_normalize(v::halfvec)"
                " FROM unnest(%s::uuid[], %s::text[]) given(id, v)",
                [
                    label,
                    [p.id for p in added],
                    [orjson.dumps(v).decode() for v in copies.round(4).tolist()],
                ],
            )
            keywords.refresh([item.id])


def grow(slug, total, relevant):
    from tenants.database import query

    rows = query(
        "SELECT i.name, p.text, v.model, v.vector::text FROM knowledge_entry e"
        " JOIN knowledge_item i ON i.id = e.item JOIN knowledge_passage p ON p.id = e.passage"
        " JOIN knowledge_vector v USING (passage)"
        " JOIN knowledge_collection c ON c.id = i.collection_id"
        " WHERE c.slug = %s AND i.name <> 'padding'",
        [slug],
    )
    sources = [(t, m, orjson.loads(v)) for name, t, m, v in rows if name[:-4] not in relevant]
    index = f"knowledge_vector_{sources[0][1]}"
    ((definition,),) = query("SELECT pg_get_indexdef(%s::text::regclass)", [index])
    query(f"DROP INDEX {index}")  # Building it at once is quicker.
    try:
        pad(NARROW, total // 100, sources)
        pad(slug, total - total // 100, sources)
    finally:
        query("SET maintenance_work_mem = '1GB'")
        query(definition)
    query("VACUUM ANALYZE")


def exhaustive(asked, slugs):
    """nDCG@10 when every posting and every vector is read."""
    from knowledge.scopes import Scope, reach_of
    from knowledge.search import keywords, ranking, vectors
    from tenants.actor import for_member
    from tenants.models import Member

    actor = for_member(Member.objects.everywhere().get().id)
    reach = reach_of(actor, [Scope(collection_ids=slugs)])
    with patch.object(keywords, "DEPTH", 10**7), patch.object(vectors, "EXACT_PASSAGES", 10**9):
        found = [ranking.rank(actor, text, reach, limit=10).hits for text, _ in asked]
    return statistics.mean(
        ndcg([hit.passage.item_name for hit in hits], relevant)
        for hits, (_, relevant) in zip(found, asked, strict=True)
    )


def measure(server, api, asked, slugs):
    for text, _ in asked[:20]:
        search(api, text, slugs)
    before, times, scores = cpu_seconds(server), [], []
    for text, relevant in asked:
        started = time.monotonic()
        names = search(api, text, slugs)
        times.append(time.monotonic() - started)
        assert len(names) == 10
        scores.append(ndcg(names, relevant))
    cpu = (cpu_seconds(server) - before) / len(asked)
    return f"median {statistics.median(times) * 1000:.1f} ms, CPU {cpu * 1000:.1f} ms", scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    args = parser.parse_args()
    asked, both = questions(args.set), [args.set.name, NARROW]
    relevant, asked = set().union(*(wanted for _, wanted in asked)), asked[:QUERIES]
    with library(args.work, both) as (server, api):
        os.environ.update(
            KOINON_HOME=str(server.home.path), DJANGO_SETTINGS_MODULE="koinon.settings"
        )
        django.setup()
        for size in args.sizes:
            grow(args.set.name, size, relevant)
            cost, scores = measure(server, api, asked, both)
            print(f"{size}: {cost}; nDCG@10 {statistics.mean(scores):.4f}", flush=True)
            print(f"{size}, 1%: {measure(server, api, asked, [NARROW])[0]}", flush=True)
            print(f"{size}: exhaustive nDCG@10 {exhaustive(asked, both):.4f}", flush=True)


if __name__ == "__main__":
    main()
