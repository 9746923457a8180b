"""Tools, and the catalogues through which teams can be granted several at once."""

from collections.abc import Collection
from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase

from filters.models import Filter
from providers.models import INTERNAL
from tenants.actor import Actor
from tenants.errors import Invalid
from tenants.models import Member
from tenants.rows import Granted, TenantRow
from tenants.secrets import SecretField
from tools.kinds import KINDS, kind_named
from tools.listings import Listing, digest

OPENAPI, MCP, PLUGIN = "openapi", "mcp", "plugin"

one_line = RegexValidator(
    r"\A[ -~\xa1-\u024f]{1,8192}\Z", _("This holds unusual characters. Copy it again.")
)


class Approval(models.TextChoices):
    WRITES = "writes", _("Ask before anything that is not read-only")
    ALWAYS = "always", _("Always ask")
    NEVER = "never", _("Never ask")


class Auth(models.TextChoices):
    NONE = "none", _("None")
    BEARER = "bearer", _("Bearer token")
    HEADER = "header", _("API key in a header")
    QUERY = "query", _("API key in the query")
    COOKIE = "cookie", _("API key in a cookie")
    BASIC = "basic", _("User name and password")
    OAUTH = "oauth", _("OAuth client credentials")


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
    # Set only for a plugin. Other tools reach everyone through a catalogue.
    everyone = models.BooleanField(_("open to every member"), default=False)
    # What a kind with no columns of its own needs to know.
    definition = models.JSONField(default=dict, blank=True)

    # The rest is for tools on a server: OpenAPI and MCP.
    base_url = models.CharField(
        _("address"),
        max_length=500,
        blank=True,
        help_text=_("Changing it drops the saved secret, and everyone's personal keys."),
    )
    spec_url = models.CharField(_("address of the description"), max_length=500, blank=True)
    auth = models.CharField(_("sign-in"), choices=Auth, default=Auth.NONE)
    auth_name = models.CharField(
        _("name of the key"),
        max_length=100,
        blank=True,
        help_text=_("Such as X-API-Key. The model is never asked for a parameter of this name."),
    )
    username = models.CharField(
        _("user name or client id"), max_length=200, blank=True, validators=[one_line]
    )
    secret = SecretField(
        _("secret"),
        blank=True,
        validators=[one_line],
        help_text=_("The key, token or password. It is stored encrypted, and never shown again."),
    )
    token_url = models.CharField(_("token address"), max_length=500, blank=True)
    scopes = models.CharField(
        _("scopes"), max_length=1000, blank=True, help_text=_("With spaces between them.")
    )
    personal_keys = models.BooleanField(
        _("ask each person for their own key"),
        default=False,
        help_text=_("Calls are then made with that key, and never with the secret here."),
    )
    operations = models.JSONField(_("operations"), default=list, blank=True)
    read_only = models.JSONField(_("read-only operations"), default=list, blank=True)
    trusted_origin = models.CharField(blank=True, editable=False)
    trusted_token_origin = models.CharField(blank=True, editable=False)
    # The chosen functions as JSON: all that a run needs. As text, which keeps their keys in order.
    chosen = models.TextField(blank=True, editable=False)
    listing_digest = models.CharField(blank=True, editable=False)

    # Set by `tools.connecting` for one change: a listing that has just been read, and the
    # addresses that nobody entered, which therefore gain no trust from whoever saves them.
    new_listing: Listing | None = None
    not_entered: Collection[str] = ()

    class Meta(Granted.Meta):
        verbose_name = _("tool")
        verbose_name_plural = _("tools")

    @classmethod
    def granted(cls, actor: Actor) -> Q:
        catalogues = Catalogue.objects.of(actor.tenant_id).filter(Catalogue.granted(actor))
        listed = Exists(catalogues.filter(tools=OuterRef("pk")))
        for_all = Q(everyone=True, space_id__in=actor.spaces.lineage(actor.space_id))
        return super().granted(actor) | Q(listed) | for_all

    def listing(self) -> Listing:
        if self.new_listing:
            return self.new_listing
        stored = ToolListing.objects.of(self.tenant_id).filter(tool_id=self.pk).first()
        return Listing.model_validate_json(stored.text) if stored else Listing()

    def has_moved_from(self, previous: Self) -> bool:
        """Whether a credential would now go somewhere that it was not given for."""
        if (self.base_url, self.token_url) != (previous.base_url, previous.token_url):
            return True
        own = set(self.new_listing.own_servers if self.new_listing else ())
        return bool(own and own - set(previous.listing().own_servers))

    def before_change(self, actor: Actor, previous: Self | None) -> None:
        if self.kind not in KINDS:
            message = _("Use one of: %(names)s.") % {"names": ", ".join(KINDS)}
            raise Invalid.field("kind", message)
        if previous and previous.kind != self.kind:
            raise Invalid.field("kind", _("A tool's kind cannot be changed."))
        if self.new_listing:
            self.listing_digest = digest(self.new_listing.model_dump_json())
        kind_named(self.kind).settle(self, actor, previous)

    def before_removal(self, actor: Actor) -> None:
        kind_named(self.kind).before_removal(self)

    def after_change(self, actor: Actor, previous: Self | None) -> None:
        if previous and (self.has_moved_from(previous) or not self.personal_keys):
            self.keys.all().delete()
        if self.new_listing:
            text = self.new_listing.model_dump_json(exclude_defaults=True)
            ToolListing.objects.of(self.tenant_id).update_or_create(
                tenant_id=self.tenant_id, tool=self, defaults={"text": text}
            )
            self.new_listing = None


class ToolListing(TenantRow):
    """All that a tool's server offers. It can be megabytes, so no run reads it."""

    tool = models.OneToOneField(Tool, models.CASCADE, related_name="+")
    text = models.TextField()

    def __str__(self) -> str:
        return str(self.tool_id)


class PersonalKey(TenantRow):
    tool = models.ForeignKey(Tool, models.CASCADE, related_name="keys", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    key = SecretField(validators=[one_line])
    refused = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tool", "member"], name="one_key_each"),)

    def __str__(self) -> str:
        return str(self.id)

    @classmethod
    def visible(cls, actor: Actor) -> Q:
        return Q(member_id=actor.member_id)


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
