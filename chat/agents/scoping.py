"""What a question may read: agent ∩ experience ∩ thread ∩ question ∩ the actor's rights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from chat.agents.models import Agent, Experience
from knowledge.models import Item
from knowledge.private import PRIVACY_LEVEL
from knowledge.scopes import Reach, Scope, reach_of
from knowledge.tree import Tree
from tenants.actor import Actor


@dataclass(frozen=True)
class Sources:
    offered: list[Scope]  # the operator's limits, within which the person may pick
    limits: list[Scope]  # all that apply to this question
    reach: Reach
    documents: list[UUID]  # those that go into every prompt
    depends_on: object


def sources_for(
    actor: Actor,
    agent: Agent,
    experience: Experience | None,
    picks: Sequence[Scope],
    *,
    standard: bool,
) -> Sources:
    offered: list[Scope] = []
    unless_picked: list[Scope] = []
    if not agent.uses_library:
        offered.append(Scope())
    if agent.scope is not None:
        offered.append(Scope.model_validate(agent.scope))
    if own := _ids(agent.collections):
        # Standard chat offers all that the person can read.
        (unless_picked if standard else offered).append(Scope(collection_ids=own))
    documents: list[UUID] = []
    if experience:
        chosen, optional = _ids(experience.collections), _ids(experience.optional_collections)
        documents = _ids(experience.documents)
        if chosen or optional:
            offered.append(Scope(collection_ids=chosen + optional))
            unless_picked.append(Scope(collection_ids=chosen))
    limits = [*offered, *(picks or unless_picked)]
    return Sources(
        offered=offered,
        limits=limits,
        reach=reach_of(actor, limits, max_level=agent.model.privacy_level),
        documents=list(readable(actor, documents)),
        depends_on=[[scope.model_dump() for scope in (*offered, *unless_picked)], documents],
    )


def _ids(relation: Any) -> list[Any]:
    return list(relation.order_by("id").values_list("id", flat=True))


@dataclass(frozen=True)
class Place:
    collection_id: UUID | None  # None for a private file
    privacy_level: int


def readable(actor: Actor, item_ids: Collection[UUID]) -> dict[UUID, Place]:
    """Those of these items that the actor may read now, and where they are now."""
    if not item_ids:
        return {}
    tree, items = Tree.of(actor.tenant_id), Item.objects.of(actor.tenant_id).order_by("name")
    homes = items.filter(Item.readable(actor), id__in=item_ids).values_list("id", "collection_id")
    return {id: Place(home, tree.level(home) if home else PRIVACY_LEVEL) for id, home in homes}
