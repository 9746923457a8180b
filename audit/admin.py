"""The log in the admin, read-only."""

from typing import Any

import orjson
from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from audit.models import Entry
from tenants.admin import ORGANISATION, TenantAdmin, site
from tenants.roles import Permission


@admin.register(Entry, site=site)
class EntryAdmin(TenantAdmin):
    section, icon, position = ORGANISATION, "history", 90
    permission = Permission.LOG_READ
    list_display = ("seq", "created_at", "by", "action", "label")
    list_filter = ("action",)
    search_fields = ("action", "target_id", "payload")
    ordering = ("-seq",)
    fields = (
        "created_at",
        "by",
        "action",
        "label",
        "before",
        "after",
        "target_id",
        "token_id",
        "seal",
    )

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.actor(request).can(self.permission)  # In the whole organisation.

    @admin.display(description=_("by"))
    def by(self, entry: Entry) -> Any:
        return _detail(entry, "by") if entry.member_id else _("Command line")

    @admin.display(description=_("what"))
    def label(self, entry: Entry) -> Any:
        return _detail(entry, "label")

    @admin.display(description=_("before"))
    def before(self, entry: Entry) -> Any:
        return _detail(entry, "before")

    @admin.display(description=_("after"))
    def after(self, entry: Entry) -> Any:
        return _detail(entry, "after")


def _detail(entry: Entry, name: str) -> Any:
    if (details := entry.details) is None:
        return _("(erased)")
    if not (value := details[name]) or isinstance(value, str):
        return value or "–"
    text = orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
    return format_html('<pre class="k-payload">{}</pre>', text)
