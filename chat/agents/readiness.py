"""An agent's checklist: what would stop it from running, and what is worth knowing."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import Q
from django.utils.translation import gettext as _

from chat.agents.models import Agent, Assistant, Experience
from tools.models import Catalogue


@dataclass(frozen=True)
class Point:
    state: Literal["ok", "warning", "blocked"]
    text: str


def checklist(agent: Agent) -> list[Point]:
    return [_enabled(agent), *_model(agent), *_tools(agent), _reachable(agent)]


def _enabled(agent: Agent) -> Point:
    if agent.enabled:
        return Point("ok", _("The agent is enabled."))
    return Point("blocked", _("The agent is switched off."))


def _model(agent: Agent) -> list[Point]:
    if problem := agent.model.problem():
        return [Point("blocked", problem.detail)]
    target = agent.model.target()
    names = {"model": target.model_label, "provider": target.provider_name}
    checks = [Point("ok", _("%(model)s at %(provider)s is enabled.") % names)]
    if target.is_proved:
        checks.append(Point("ok", _("The model has answered a probe.")))
    else:
        checks.append(Point("warning", _("The model is unproved. You can still try the agent.")))
    if (agent.max_output_tokens or 0) >= target.context_tokens:
        text = _("The longest answer fills the model's whole context window. Lower it.")
        checks.append(Point("warning", text))
    return checks


def _tools(agent: Agent) -> list[Point]:
    if problem := agent.privacy_problem():
        return [Point("blocked", problem.detail)]
    tools = list(agent.tools.all())
    if tools and not agent.model.target().takes_tools:
        return [Point("warning", _("The model takes no tools, so it is not offered any."))]
    catalogues = Catalogue.objects.of(agent.tenant_id)
    open_to_some = catalogues.filter(Q(everyone=True) | Q(grants__isnull=False))
    return [
        Point(
            "warning", _("No team may use the tool %(name)s, so nobody gets it.") % {"name": tool}
        )
        for tool in tools
        if not (tool.grants.exists() or open_to_some.filter(tools=tool).exists())
    ]


def _reachable(agent: Agent) -> Point:
    experiences = Experience.objects.of(agent.tenant_id).filter(agent=agent, enabled=True)
    if Assistant.objects.of(agent.tenant_id).filter(default_agent=agent).exists():
        if not agent.can_be_default:
            return Point("blocked", _("It is the default agent, but no longer qualifies as one."))
        return Point("ok", _("It answers standard chat."))
    if agent.grants.exists() or experiences.filter(grants__isnull=False).exists():
        return Point("ok", _("At least one team can use it."))
    return Point(
        "warning", _("Nobody can use it yet. Put it in an experience, or make it the default.")
    )
