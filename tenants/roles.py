"""Roles, and the permissions that each adds to the one before."""

from enum import StrEnum

from django.db import models
from django.utils.translation import gettext_lazy as _


class Permission(StrEnum):
    CHAT_USE = "chat:use"
    KNOWLEDGE_READ = "knowledge:read"
    DATASETS_QUERY = "datasets:query"
    KNOWLEDGE_WRITE = "knowledge:write"
    AGENTS_WRITE = "agents:write"
    MEMBERS_WRITE = "members:write"
    LOG_READ = "log:read"


class Role(models.TextChoices):
    VIEWER = "viewer", _("Viewer")
    ANALYST = "analyst", _("Analyst")
    EDITOR = "editor", _("Editor")
    OPERATOR = "operator", _("Operator")
    ADMINISTRATOR = "administrator", _("Administrator")


_ADDED: dict[str, set[Permission]] = {
    Role.VIEWER: {Permission.CHAT_USE, Permission.KNOWLEDGE_READ},
    Role.ANALYST: {Permission.DATASETS_QUERY},
    Role.EDITOR: {Permission.KNOWLEDGE_WRITE},
    Role.OPERATOR: {Permission.AGENTS_WRITE},
    Role.ADMINISTRATOR: {Permission.MEMBERS_WRITE, Permission.LOG_READ},
}
PERMISSIONS: dict[str, frozenset[Permission]] = {
    role: frozenset().union(*list(_ADDED.values())[: rank + 1]) for rank, role in enumerate(_ADDED)
}
