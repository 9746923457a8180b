"""The tools and filters that an agent has when it answers one person."""

from collections.abc import Collection
from functools import cache
from uuid import UUID

from django.db.models import Q

from chat.agents.models import Agent, Experience
from filters.chains import Chain, chain_for
from providers.models import Model
from tenants.actor import Actor
from tools.models import Tool
from tools.offers import Offer, offers_of


def tools_of(
    actor: Actor, agent: Agent, experience: Experience | None
) -> tuple[list[Tool], list[Tool]]:
    """Those that are on, and those that the person may add. An agent never grants one."""
    if not agent.model.target().takes_tools:
        return [], []
    own = Q(id__in=agent.tools.values("id"))
    if experience:
        own |= Q(id__in=experience.tools.values("id"))
    usable = Tool.objects.of(actor.tenant_id).filter(Tool.granted(actor), enabled=True)
    optional = usable.exclude(own).filter(privacy_level__lte=agent.model.privacy_level)
    addable = experience and experience.people_add_tools
    return list(usable.filter(own).order_by("slug")), list(
        optional.order_by("slug")
    ) if addable else []


def equip(
    actor: Actor, agent: Agent, experience: Experience | None, tools: Collection[Tool]
) -> tuple[Chain, dict[str, Offer]]:
    holders: list[Model | Experience] = [agent.model, *([experience] if experience else [])]
    shared = frozenset(key for holder in holders for key in _filter_ids(holder))

    @cache
    def chain(attached: frozenset[UUID]) -> Chain:
        return chain_for(actor.tenant_id, actor.spaces.lineage(actor.space_id), attached)

    return chain(shared), offers_of(tools, lambda tool: chain(shared | _filter_ids(tool)))


def _filter_ids(holder: Model | Experience | Tool) -> frozenset[UUID]:
    return frozenset(holder.filters.values_list("id", flat=True))
