"""Collections as they are nested now: grants flow down, and the strictest level wins."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID

from django.db.models import Q

from tenants.database import query
from tenants.roles import Permission
from tenants.rows import EVERYTHING, as_uuid

if TYPE_CHECKING:
    from tenants.actor import Actor

_COLLECTIONS = """
SELECT c.id, c.parent_id, c.slug, c.space_id, c.privacy_level,
    ARRAY(SELECT group_id FROM knowledge_collectiongrant WHERE content_object_id = c.id)
FROM knowledge_collection c WHERE c.tenant_id = %s
"""


class Node(NamedTuple):
    parent_id: UUID | None
    slug: str
    space_id: UUID
    level: int
    group_ids: list[int]


@dataclass(frozen=True)
class Tree:
    nodes: dict[UUID, Node]

    @classmethod
    def of(cls, tenant_id: UUID) -> "Tree":
        return cls({row[0]: Node(*row[1:]) for row in query(_COLLECTIONS, [tenant_id])})

    def lineage(self, id: UUID | None) -> list[UUID]:
        """The collection, then those around it."""
        found = []
        while id in self.nodes:
            found.append(id)
            id = self.nodes[id].parent_id
        return found

    def level(self, id: UUID) -> int:
        return max((self.nodes[above].level for above in self.lineage(id)), default=100)

    def find(self, key: object) -> UUID | None:
        """By id or slug."""
        return as_uuid(key) or next((id for id, n in self.nodes.items() if n.slug == key), None)

    def under(self, ids: Iterable[UUID | None]) -> set[UUID]:
        """These collections and all that they hold."""
        tops = set(ids)
        return {id for id in self.nodes if not tops.isdisjoint(self.lineage(id))}

    def readable_by(self, actor: "Actor") -> set[UUID]:
        if not actor.can(Permission.KNOWLEDGE_READ):
            return set()
        groups, spaces = set(actor.group_ids), actor.spaces.lineage(actor.space_id)
        granted = (id for id, node in self.nodes.items() if not groups.isdisjoint(node.group_ids))
        found = {id for id in self.under(granted) if self.nodes[id].space_id in spaces}
        bound = actor.token_collection_ids
        return found if bound is None else found & self.under(bound)


def within_bounds(actor: "Actor", field: str = "id") -> Q:
    """Rows in the collections that the actor's token is bounded to, if it is."""
    if actor.token_collection_ids is None:
        return EVERYTHING
    return Q((f"{field}__in", Tree.of(actor.tenant_id).under(actor.token_collection_ids)))
