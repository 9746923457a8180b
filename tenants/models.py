"""Accounts, organisations and what is in them: spaces, members, teams and tokens."""

from typing import TYPE_CHECKING, ClassVar, Self
from uuid import UUID, uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import Group
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from tenants.roles import Permission, Role
from tenants.rows import EVERYTHING, NOTHING, Configuration, Managed, not_an_id

if TYPE_CHECKING:
    from tenants.actor import Actor


class Users(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").lower())


class User(AbstractBaseUser):
    """An account. It belongs to the person, not to any organisation."""

    USERNAME_FIELD = EMAIL_FIELD = "email"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    email = models.EmailField(_("email"), unique=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    language = models.CharField(_("language"), max_length=8, blank=True)
    time_zone = models.CharField(_("time zone"), max_length=64, blank=True)
    is_active = models.BooleanField(default=True)
    # Runs the installation. It opens no organisation's data.
    is_superuser = models.BooleanField(default=False)

    objects: ClassVar[Users] = Users()


class Tenant(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    slug = models.SlugField(_("slug"), max_length=64, unique=True, validators=[not_an_id])
    name = models.CharField(_("name"), max_length=200)
    # Replaced by the database at every change of configuration or access: see `tenants.stamps`.
    stamp = models.UUIDField(default=uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Space(Managed):
    """The organisation (whose space has the tenant's id), a workspace or a project."""

    WRITE = Permission.MEMBERS_WRITE

    parent = models.ForeignKey("self", models.RESTRICT, null=True, related_name="children")
    name = models.CharField(_("name"), max_length=200, blank=True)
    slug = models.SlugField(_("slug"), max_length=64, db_index=False, validators=[not_an_id])

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "slug"], name="space_slug"),)

    def __str__(self) -> str:
        return self.name or self.slug

    @property
    def home_space_id(self) -> UUID:
        return self.parent_id or self.tenant_id

    @classmethod
    def visible(cls, actor: "Actor") -> Q:
        return actor.where_allowed(Permission.CHAT_USE, field="id")


class Member(Managed):
    WRITE = Permission.MEMBERS_WRITE

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    # Blank for someone who has roles in workspaces or projects only.
    role = models.CharField(_("role"), choices=Role, default=Role.VIEWER, blank=True)
    is_active = models.BooleanField(_("active"), default=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["tenant", "user"], name="member_once"),)

    def __str__(self) -> str:
        return self.user.email


class SpaceRole(Managed):
    WRITE = Permission.MEMBERS_WRITE

    member = models.ForeignKey(Member, models.CASCADE, related_name="space_roles")
    space = models.ForeignKey(Space, models.CASCADE, related_name="+")
    role = models.CharField(_("role"), choices=Role)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["member", "space"], name="one_space_role"),)

    @property
    def home_space_id(self) -> UUID:
        return self.space_id


class Team(Configuration):
    WRITE = Permission.MEMBERS_WRITE

    # guardian grants to groups and knows no tenants, so each team owns one named by its id.
    group = models.OneToOneField(Group, models.PROTECT, related_name="team", editable=False)
    members = models.ManyToManyField(Member, related_name="teams", blank=True)

    @classmethod
    def visible(cls, actor: "Actor") -> Q:
        return actor.where_allowed(Permission.AGENTS_WRITE, inherited=True) | super().visible(actor)

    @classmethod
    def referable(cls, actor: "Actor") -> Q:
        return cls.visible(actor)

    def before_change(self, actor: "Actor", previous: Self | None) -> None:
        if previous is None:
            self.group = Group.objects.create(name=str(self.id))

    def delete(self, *args: object, **kwargs: object) -> tuple[int, dict[str, int]]:
        deleted = super().delete()
        self.group.delete()
        return deleted


class ApiToken(Managed):
    WRITE = Permission.MEMBERS_WRITE

    member = models.ForeignKey(Member, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=200, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # Null means no bound beyond the owner's own rights.
    permissions = ArrayField(models.CharField(), null=True, blank=True)
    space_ids = ArrayField(models.UUIDField(), null=True, blank=True)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)

    @classmethod
    def visible(cls, actor: "Actor") -> Q:
        others = EVERYTHING if actor.can(cls.WRITE, actor.tenant_id) else NOTHING
        return others | Q(member_id=actor.member_id)
