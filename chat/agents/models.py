"""Agents, the experiences that people open, and the default agent for standard chat."""

from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase

from chat.agents.privacy import mismatch
from filters.models import Filter
from providers.models import Model
from tenants.actor import Actor
from tenants.errors import Conflict, Invalid, KoinonError
from tenants.rows import Granted, Managed
from tools.models import Tool

MAX_INSTRUCTION_CHARACTERS = 100_000
TOOLS_HELP = _(
    "The model chooses a tool by its description. People get only those that their teams may use."
)


class Agent(Granted):
    model = models.ForeignKey(Model, models.RESTRICT, related_name="+", verbose_name=_("model"))
    instructions = models.TextField(
        _("instructions"),
        blank=True,
        max_length=MAX_INSTRUCTION_CHARACTERS,
        help_text=_("Koinon adds today's date and the person's time zone."),
    )
    temperature = models.FloatField(
        _("temperature"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(2)],
        help_text=_("Leave empty for the model's own default."),
    )
    max_output_tokens = models.PositiveIntegerField(
        _("longest answer, in tokens"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text=_("Leave empty for the model's own limit."),
    )
    tools = models.ManyToManyField(
        Tool, blank=True, related_name="+", verbose_name=_("tools"), help_text=TOOLS_HELP
    )
    enabled = models.BooleanField(_("enabled"), default=True)

    class Meta(Granted.Meta):
        verbose_name = _("agent")
        verbose_name_plural = _("agents")

    def problem(self) -> KoinonError | None:
        """Why it cannot answer now."""
        if not self.enabled:
            detail = _("The agent %(name)s is switched off. An operator must enable it.")
            return Conflict(detail % {"name": self}, code="AGENT_DISABLED")
        return self.model.problem()

    def privacy_problem(self) -> KoinonError | None:
        return mismatch(self.model, self.tools.all())

    def after_change(self, actor: Actor, previous: Self | None) -> None:
        _refuse_mismatch(self, *Experience.objects.of(self.tenant_id).filter(agent=self))

    @property
    def can_be_default(self) -> bool:
        return self.space_id == self.tenant_id


class AgentGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Agent, models.CASCADE, related_name="grants")


class Experience(Granted):
    agent = models.ForeignKey(Agent, models.RESTRICT, related_name="+", verbose_name=_("agent"))
    description = models.TextField(_("description"), blank=True, max_length=1000)
    system_prompt = models.TextField(
        _("added system prompt"),
        blank=True,
        max_length=MAX_INSTRUCTION_CHARACTERS,
        help_text=_("Follows the agent's instructions."),
    )
    starters = ArrayField(
        models.CharField(max_length=500),
        size=12,
        default=list,
        blank=True,
        verbose_name=_("starters"),
        help_text=_("Questions that people can start with."),
    )
    tools = models.ManyToManyField(
        Tool, blank=True, related_name="+", verbose_name=_("tools"), help_text=TOOLS_HELP
    )
    people_add_tools = models.BooleanField(
        _("people may add tools"),
        default=False,
        help_text=_("Out of those that their teams were granted, directly or by a catalogue."),
    )
    filters = models.ManyToManyField(
        Filter, blank=True, related_name="+", verbose_name=_("filters")
    )
    enabled = models.BooleanField(_("enabled"), default=True)

    class Meta(Granted.Meta):
        verbose_name = _("experience")
        verbose_name_plural = _("experiences")

    def problem(self) -> KoinonError | None:
        if not self.enabled:
            detail = _("%(name)s is switched off. An operator must enable it.")
            return Conflict(detail % {"name": self}, code="EXPERIENCE_DISABLED")
        return self.agent.problem()

    def privacy_problem(self) -> KoinonError | None:
        return mismatch(self.agent.model, self.tools.all())

    def after_change(self, actor: Actor, previous: Self | None) -> None:
        _refuse_mismatch(self)


def _refuse_mismatch(*rows: Agent | Experience) -> None:
    for row in rows:
        # Switching it off must always be possible.
        if row.enabled and (problem := row.privacy_problem()):
            raise Invalid(problem.detail, code=problem.code)


class ExperienceGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Experience, models.CASCADE, related_name="grants")


class Assistant(Managed):
    """An organisation's settings for standard chat. The row appears at the first write."""

    default_agent = models.ForeignKey(
        Agent,
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("default agent"),
        help_text=_("Answers standard chat, for every member."),
    )
    changed_by_id = models.UUIDField(null=True, editable=False)  # a member

    class Meta:
        verbose_name = _("assistant")
        verbose_name_plural = _("assistant settings")
        constraints = (models.UniqueConstraint(fields=["tenant"], name="one_assistant"),)

    def __str__(self) -> str:
        return str(_("Assistant"))

    def before_change(self, actor: Actor, previous: Self | None) -> None:
        if previous and previous.default_agent_id == self.default_agent_id:
            return
        if self.default_agent and not self.default_agent.can_be_default:
            raise Invalid.field(
                "default_agent",
                _("The default agent must belong to the whole organisation and have no scope."),
                code="AGENT_NOT_ELIGIBLE",
            )
        self.changed_by_id = actor.member_id
