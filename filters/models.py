"""A filter's settings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from filters import kinds
from filters.hits import Action, Stage
from filters.kinds.detector import Detects
from tenants.configuration import check_fields
from tenants.errors import Invalid
from tenants.rows import Configuration

if TYPE_CHECKING:
    from tenants.actor import Actor


def every_stage() -> list[str]:
    return list(Stage.values)


class Filter(Configuration):
    kind = models.CharField(_("kind"), max_length=64, choices=kinds.choices, default="detector")
    detectors = ArrayField(
        models.CharField(max_length=16, choices=Detects.choices),
        verbose_name=_("detects"),
        default=list,
        blank=True,
    )
    words = models.TextField(
        _("words"),
        blank=True,
        validators=[MaxLengthValidator(500_000)],
        help_text=_("Words or phrases, with commas or line breaks between them. Case is ignored."),
    )
    pattern = models.CharField(
        _("pattern"),
        max_length=2000,
        blank=True,
        help_text=_("A regular expression in RE2's syntax. Start it with (?i) to ignore case."),
    )
    max_length = models.PositiveSmallIntegerField(
        _("longest match"),
        default=256,
        validators=[MinValueValidator(1), MaxValueValidator(2000)],
        help_text=_(
            "In what the model writes, a match is looked for within this many characters. "
            "Text waits only while it could still become one."
        ),
    )
    action = models.CharField(
        _("action"),
        max_length=8,
        choices=Action.choices,
        default=Action.REDACT,
        help_text=_("Each shows a status line and is logged, without the matched text."),
    )
    replacement = models.CharField(
        _("replacement"), max_length=64, default="[redacted]", blank=True
    )
    stages = ArrayField(
        models.CharField(max_length=16, choices=Stage.choices),
        verbose_name=_("looks at"),
        default=every_stage,
    )
    everywhere = models.BooleanField(
        _("applies everywhere"),
        default=False,
        help_text=_(
            "To every chat in its organisation or space. "
            "Otherwise, attach it to experiences, models or tools on their own pages."
        ),
    )
    position = models.PositiveSmallIntegerField(
        _("position"),
        default=100,
        help_text=_("Lower numbers run first. Each filter sees what those before it let through."),
    )
    enabled = models.BooleanField(_("enabled"), default=True)

    class Meta(Configuration.Meta):
        verbose_name = _("filter")
        verbose_name_plural = _("filters")

    def matchers(self, *, streamed: bool) -> Sequence[kinds.Matcher]:
        return kinds.KINDS[self.kind].build(self, streamed)

    def before_change(self, actor: "Actor", previous: Self | None) -> None:
        if not self.stages:
            raise Invalid.field("stages", _("Choose at least one place to look."))
        check_fields(self)  # Limits come before the work of building.
        if self.enabled and not kinds.KINDS[self.kind].is_on(actor.tenant_id):
            raise Invalid.field("kind", _("Switch its plugin on first."))
        self.stages = [stage for stage in Stage.values if stage in self.stages]
        self.matchers(streamed=Stage.OUTPUT in self.stages)
