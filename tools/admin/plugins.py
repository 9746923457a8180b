"""The admin's page for switching installed plugins on."""

from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display
from unfold.widgets import UnfoldAdminSelectWidget

from tenants.admin import site
from tools.admin.cards import KindAdmin, OfKind
from tools.admin.forms import ToolForm
from tools.models import PLUGIN, Tool
from tools.plugins.registry import BROKEN, INSTALLED


class Plugin(Tool):
    KIND = PLUGIN
    objects: ClassVar[OfKind] = OfKind()

    class Meta:
        proxy = True
        verbose_name = _("plugin")
        verbose_name_plural = _("plugins")


class PluginForm(ToolForm):
    slug = forms.ChoiceField(
        label=_("Plugin"),
        widget=UnfoldAdminSelectWidget,
        help_text=_(
            "Those that are installed on the server. To offer a plugin's tools to the model, "
            "also add it to an agent's or an experience's tools."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [(name, manifest.name) for name, manifest in INSTALLED.items()]
        if self.instance.slug:
            choices = [(self.instance.slug, self.instance.name)]
        if isinstance(field := self.fields.get("slug"), forms.ChoiceField):
            field.choices = choices


@admin.register(Plugin, site=site)
class PluginAdmin(KindAdmin):
    kinds = (PLUGIN,)
    icon, position = "extension", 40
    form = PluginForm
    list_display: Any = ("name", "everyone", "team_names", "enabled", "is_installed", "space")
    fieldsets = (
        (None, {"fields": ("slug", "enabled")}),
        (_("Who uses it"), {"fields": ("everyone", "teams", "space")}),
        (_("Limits"), {"fields": ("approval", "privacy_level", "timeout_seconds", "filters")}),
    )

    @display(description=_("installed"), boolean=True)
    def is_installed(self, plugin: Tool) -> bool:
        return plugin.slug in INSTALLED

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if BROKEN and self.has_module_permission(request):
            text = _("These plugins could not be loaded, and the server's log says why: %(names)s.")
            self.message_user(
                request, text % {"names": ", ".join(sorted(BROKEN))}, messages.WARNING
            )
        return super().changelist_view(request, extra_context)
