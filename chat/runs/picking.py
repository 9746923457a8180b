"""Which sources a person may pick, and a thread's choice of them."""

from uuid import UUID

from django.db import transaction

from chat.agents.plans import Route, plan_for
from chat.runs.sources import checked_pick
from chat.threads.models import Thread
from chat.threads.services import own_thread
from knowledge.models import Collection
from knowledge.scopes import Scope, items_within, reach_of
from tenants.actor import Actor
from tenants.api.bodies import Shown

MOST_ITEMS = 50


class CollectionOption(Shown):
    id: UUID
    name: str
    parent_id: UUID | None


class ItemOption(Shown):
    id: UUID
    name: str
    kind: str
    collection_id: UUID


class SourceOptions(Shown):
    collections: list[CollectionOption]
    items: list[ItemOption]


def pickable(actor: Actor, route: Route, q: str = "") -> SourceOptions:
    plan = plan_for(actor, route)
    reach = reach_of(actor, plan.sources.offered, max_level=plan.target.privacy_level)
    collections = Collection.objects.of(actor.tenant_id).filter(id__in=reach.collection_ids)
    items = items_within(actor, reach).filter(name__icontains=q).order_by("name")
    found = {
        "collections": list(collections.order_by("name")),
        "items": list(items[:MOST_ITEMS]),
    }
    options = SourceOptions.model_validate(found)
    for option in options.collections:
        if option.parent_id not in reach.collection_ids:
            option.parent_id = None
    return options


@transaction.atomic
def set_scope(actor: Actor, thread_id: object, scope: Scope | None) -> Thread:
    thread = own_thread(actor, thread_id, lock=True)
    actor, thread.scope = actor.acting_in(thread.space_id), None
    if scope is not None:
        thread.scope = checked_pick(actor, thread.route, scope)
    thread.save(update_fields=["scope"])
    return thread
