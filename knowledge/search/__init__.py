"""Hybrid search and reading, for answers. Each returns evidence that the actor may read now."""

from collections.abc import Sequence
from uuid import UUID

from audit.findings import Passages
from knowledge.evidence import stretch
from knowledge.models import Item, Passage, State
from knowledge.scopes import Reach, items_within
from knowledge.search.ranking import rank
from tenants.actor import Actor
from tenants.database import Lane, in_database

MOST_AROUND = 5

_searching = Lane("search", threads=4)  # Waiting for a model must not hold up other queries.


async def search(
    actor: Actor,
    query: str,
    reach: Reach,
    *,
    limit: int,
    file_ids: Sequence[UUID] = (),
    privacy_level: int = 0,
) -> Passages:
    """`file_ids` are private files to search too. `privacy_level` is that of the query's text."""
    results = await _searching(
        rank, actor, query, reach, limit=limit, file_ids=file_ids, privacy_level=privacy_level
    )
    return Passages(
        query=query,
        passages=[hit.passage for hit in results.hits],
        privacy_level=max((hit.privacy_level for hit in results.hits), default=0),
    )


async def read_around(
    actor: Actor,
    reach: Reach,
    passage_id: UUID | str,
    *,
    before: int,
    after: int,
    file_ids: Sequence[UUID] = (),
) -> Passages:
    """The passage and its neighbours. Raises `NotFound`, also for one that has been replaced."""

    def read() -> Passages:
        items = items_within(actor, reach, file_ids=file_ids)
        passages = Passage.objects.of(actor.tenant_id).filter(revision__in=items.values("revision"))
        passage = passages.select_related("revision__item").get_or_not_found(passage_id)
        back, on = (min(max(count, 0), MOST_AROUND) for count in (before, after))
        positions = passage.position - back, passage.position + on
        return stretch(passage.revision.item, position__range=positions)

    return await in_database(read)


def whole_text(actor: Actor, item_id: UUID, max_characters: int) -> Passages | None:
    """None if it is longer. Raises `NotFound` unless it is ready and the actor may read it."""
    items = Item.objects.of(actor.tenant_id).filter(Item.readable(actor), state=State.READY)
    item = items.select_related("revision").get_or_not_found(item_id)
    return None if (item.revision.characters or 0) > max_characters else stretch(item)
