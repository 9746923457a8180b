"""Passages as evidence: each with its source's identity and fingerprint."""

import hashlib
from collections.abc import Iterable
from uuid import UUID

from audit import findings
from knowledge.models import Item, Passage
from knowledge.tree import Tree
from providers.models import INTERNAL
from tenants.database import query

_PASSAGES = """
SELECT i.collection_id, p.id, i.id, i.name, r.id, r.sha256, p.page, p.heading, p.text, i.source_url
FROM knowledge_passage p
JOIN knowledge_revision r ON r.id = p.revision_id JOIN knowledge_item i ON i.id = r.item_id
WHERE p.id = ANY(%s) ORDER BY p.position
"""
_FIELDS = (
    *("id", "item_id", "item_name", "revision_id", "file_sha256"),
    *("page", "heading", "text", "source_url"),
)


def passages_by_id(ids: Iterable[UUID]) -> dict[UUID, tuple[findings.Passage, UUID | None]]:
    """Each with its item's collection. The caller has checked access."""
    found = {}
    for home, *values in query(_PASSAGES, [list(ids)]):
        fields = dict(zip(_FIELDS, values, strict=True))
        digest = hashlib.sha256(fields["text"].encode()).hexdigest()
        found[fields["id"]] = findings.Passage(**fields, text_sha256=digest, private=not home), home
    return found


def level_of(item: Item) -> int:
    return Tree.of(item.tenant_id).level(item.collection_id) if item.collection_id else INTERNAL


def stretch(item: Item, **conditions: object) -> findings.Passages:
    """Passages of the item's current revision, in order."""
    rows = Passage.objects.of(item.tenant_id).filter(revision_id=item.revision_id, **conditions)
    found = passages_by_id(rows.values_list("id", flat=True))
    passages = [passage for passage, _home in found.values()]
    return findings.Passages(query=item.name, passages=passages, privacy_level=level_of(item))
