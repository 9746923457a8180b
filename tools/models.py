"""Tools, and the catalogues through which teams can be granted several at once."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase

from filters.models import Filter
from providers.models import INTERNAL
from tenants.actor import Actor
from tenants.rows import Granted


class Approval(models.TextChoices):
    WRITES = "writes", _("Ask before anything that is not read-only")
    ALWAYS = "always", _("Always ask")
    NEVER = "never", _("Never ask")


class Tool(Granted):
    kind = models.CharField(_("kind"))  # a name in `tools.kinds.KINDS`
    description = models.TextField(_("description"), blank=True, max_length=4000)
    enabled = models.BooleanField(_("enabled"), default=True)
    privacy_level = models.PositiveSmallIntegerField(
        _("privacy level"), default=INTERNAL, validators=[MaxValueValidator(100)]
    )
    approval = models.CharField(_("approval"), choices=Approval, default=Approval.WRITES)
    timeout_seconds = models.PositiveSmallIntegerField(
        _("time limit in seconds"),
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(600)],
    )
    filters = models.ManyToManyField(
        Filter, blank=True, related_name="+", verbose_name=_("filters")
    )
    # What a kind with no columns of its own needs to know.
    definition = models.JSONField(default=dict, blank=True)

    class Meta(Granted.Meta):
        verbose_name = _("tool")
        verbose_name_plural = _("tools")

    @classmethod
    def granted(cls, actor: Actor) -> Q:
        catalogues = Catalogue.objects.of(actor.tenant_id).filter(Catalogue.granted(actor))
        listed = Exists(catalogues.filter(tools=OuterRef("pk")))
        return super().granted(actor) | Q(listed)


class ToolGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Tool, models.CASCADE, related_name="grants")


class Catalogue(Granted):
    tools = models.ManyToManyField(
        Tool, blank=True, related_name="catalogues", verbose_name=_("tools")
    )
    everyone = models.BooleanField(_("open to every member"), default=False)

    class Meta(Granted.Meta):
        verbose_name = _("catalogue")
        verbose_name_plural = _("catalogues")

    @classmethod
    def granted(cls, actor: Actor) -> Q:
        here = actor.spaces.lineage(actor.space_id)
        return super().granted(actor) | Q(everyone=True, space_id__in=here)


class CatalogueGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Catalogue, models.CASCADE, related_name="grants")
