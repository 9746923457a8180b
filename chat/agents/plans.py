"""Works out who answers an actor's question, and with what. Every door and worker asks here."""

import hashlib
import threading
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar
from uuid import UUID

import orjson
from cachetools import LRUCache, cached
from django.utils.translation import gettext as _

from chat.agents.equipment import equip, tools_of
from chat.agents.models import Agent, Assistant, Experience
from chat.agents.privacy import mismatch
from filters.chains import Chain
from providers.target import Target
from tenants.actor import Actor
from tenants.api.bodies import Shown
from tenants.errors import Conflict, NotFound
from tenants.roles import Permission
from tenants.rows import Granted, Rows
from tools.offers import Offer

G = TypeVar("G", bound=Granted)


class Way(StrEnum):
    STANDARD = "standard"
    EXPERIENCE = "experience"
    AGENT = "agent"
    TRIAL = "trial"  # an operator tries an agent that they configure


@dataclass(frozen=True)
class Route:
    """How a question reaches an agent. In standard chat, `key` pins the agent of a started run."""

    way: Way = Way.STANDARD
    key: UUID | str | None = None
    tool_ids: frozenset[UUID] = frozenset()  # those that the person wants added


class Answerer(Shown):
    """Shown with each reply, because operators choose where a person's text is sent."""

    agent: str
    model: str
    provider: str
    is_starter: bool
    is_proved: bool


@dataclass(frozen=True, kw_only=True)
class Plan:
    agent_id: UUID
    agent_revision: int
    experience_id: UUID | None
    experience_revision: int | None
    target: Target
    instructions: str
    temperature: float | None
    max_output_tokens: int | None
    answerer: Answerer
    filters: Chain
    offers: Mapping[str, Offer]
    added_tools: Mapping[UUID, str]  # of those that the person asked for, by name
    # Covers what an answer depends on. A run stops if it changes; names and keys are not in it.
    fingerprint: str


def rights_of(actor: Actor) -> Hashable:
    """Equal for actors to whom the same configuration gives the same access."""
    roles = frozenset(actor.roles.items())
    bounds = actor.token_permissions, actor.token_space_ids
    return actor.stamp, actor.space_id, actor.group_ids, roles, bounds


@cached(LRUCache(2048), key=lambda actor, route: (rights_of(actor), route), lock=threading.Lock())
def plan_for(actor: Actor, route: Route) -> Plan:
    """Raises the reason if the actor cannot be answered this way now.

    The result holds for everyone with the same rights until the tenant's stamp changes.
    """
    actor.require(Permission.CHAT_USE)
    agents = Agent.objects.of(actor.tenant_id).select_related("model__provider")
    match route.way:
        case Way.EXPERIENCE:
            experience = _usable(usable_experiences(actor), route.key)
            return plan_of(actor, experience.agent, experience, route.tool_ids)
        case Way.AGENT:
            return plan_of(actor, _usable(agents.filter(Agent.granted(actor)), route.key))
        case Way.TRIAL:
            configured = agents.filter(actor.where_allowed(Agent.WRITE))
            return plan_of(actor, _usable(configured, route.key))
        case Way.STANDARD:
            return plan_of(actor, _default(actor, agents, route.key))


def usable_experiences(actor: Actor) -> Rows[Experience]:
    rows = Experience.objects.of(actor.tenant_id).filter(Experience.granted(actor))
    return rows.select_related("agent__model__provider")


def plan_of(
    actor: Actor,
    agent: Agent,
    experience: Experience | None = None,
    tool_ids: frozenset[UUID] = frozenset(),
) -> Plan:
    if problem := (experience or agent).problem():
        raise problem
    target = agent.model.target()
    tools, optional = tools_of(actor, agent, experience)
    if problem := mismatch(agent.model, tools):
        raise problem
    added_tools = [tool for tool in optional if tool.id in tool_ids]
    filters, offers = equip(actor, agent, experience, tools + added_tools)
    added = experience.system_prompt if experience else ""
    instructions = "\n\n".join(filter(None, (agent.instructions.strip(), added.strip())))
    depends_on: list[object] = [agent.id, target.model_id, target.fingerprint, instructions]
    depends_on += [offer.depends_on for offer in offers.values()]
    return Plan(
        agent_id=agent.id,
        agent_revision=agent.revision,
        experience_id=experience.id if experience else None,
        experience_revision=experience.revision if experience else None,
        target=target,
        instructions=instructions,
        temperature=agent.temperature,
        max_output_tokens=agent.max_output_tokens,
        answerer=Answerer(
            agent=agent.name,
            model=target.model_label,
            provider=target.provider_name,
            is_starter=target.is_starter,
            is_proved=target.is_proved,
        ),
        filters=filters,
        offers=offers,
        added_tools={tool.id: tool.name for tool in added_tools},
        fingerprint=hashlib.sha256(orjson.dumps(depends_on)).hexdigest(),
    )


def _usable(rows: Rows[G], key: object) -> G:
    try:
        return rows.get_or_not_found(key)
    except NotFound:
        raise NotFound(
            _("This experience or agent does not exist, or your teams may not use it.")
        ) from None


def _default(actor: Actor, agents: Rows[Agent], pinned: object) -> Agent:
    chosen = Assistant.objects.of(actor.tenant_id).values("default_agent_id")
    if not (agent := agents.filter(id__in=[pinned] if pinned else chosen).first()):
        raise Conflict(
            _("Standard chat has no agent yet. An operator must choose one under Assistant."),
            code="NO_DEFAULT_AGENT",
        )
    if not agent.can_be_default:
        raise Conflict(
            _(
                "The default agent no longer serves the whole organisation. "
                "An operator must choose another under Assistant."
            ),
            code="AGENT_NOT_ELIGIBLE",
        )
    return agent
