"""The admin's pages for the tools that people see: forms, approvals and generative UI."""

from collections.abc import Mapping
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.urls import path
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextareaWidget

from tenants.actor import Actor
from tenants.admin import ManagedAdmin, site
from tenants.rows import Rows, TenantManager
from tools.admin.forms import ToolForm
from tools.admin.section import TOOLS
from tools.kinds.client.builder import BuilderField, preview
from tools.kinds.present.images import hosts_of
from tools.models import Tool

_ACCESS = (_("Who uses it"), {"fields": ("teams", "space", "enabled", "privacy_level", "filters")})


class OfKind(TenantManager[Any]):
    def everywhere(self) -> Rows[Any]:
        return super().everywhere().filter(kind=self.model.KIND)


class KindAdmin(ManagedAdmin):
    """The tools of one kind."""

    kinds: ClassVar[tuple[str]]
    section = TOOLS
    ordering = ("name",)
    search_fields = ("name", "slug")
    list_display = ("name", "slug", "team_names", "enabled", "space")
    teams_help = _("Only the members of these teams can use it, unless a catalogue holds it.")

    def store(
        self, actor: Actor, row: Any, changes: Mapping[str, Any], revision: int | None
    ) -> Any:
        # Grants and the log know it as a tool, not as this page's proxy.
        tool = Tool.objects.of(actor.tenant_id).filter(pk=row.pk).first() or Tool()
        return super().store(actor, tool, {**changes, "kind": self.kinds[0]}, revision)

    def discard(self, actor: Actor, row: Any) -> None:
        super().discard(actor, Tool.objects.of(actor.tenant_id).get(pk=row.pk))


class ClientTool(Tool):
    KIND = "client"
    objects: ClassVar[OfKind] = OfKind()

    class Meta:
        proxy = True
        verbose_name = _("form or approval")
        verbose_name_plural = _("forms and approvals")


class ClientForm(ToolForm):
    definition = BuilderField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "description" in self.fields:
            self.fields["slug"].help_text = _("The model sees a function with this name.")
            self.fields["description"].help_text = _(
                "The model chooses a tool by its description, so say when to use this one."
            )


@admin.register(ClientTool, site=site)
class ClientAdmin(KindAdmin):
    kinds = (ClientTool.KIND,)
    icon, position = "assignment", 20
    form = ClientForm
    prepopulated_fields = {"slug": ("name",)}
    fieldsets = (
        (None, {"fields": ("name", "slug", "description")}),
        (_("The card"), {"fields": ("definition",), "classes": ("k-builder",)}),
        _ACCESS,
    )

    class Media:
        css = {"all": ("tools/builder.css",)}

    def get_urls(self) -> list[Any]:
        own = path("preview/", site.admin_view(preview), name="tools_clienttool_preview")
        return [own, *super().get_urls()]


class PresentTool(Tool):
    KIND = "present"
    objects: ClassVar[OfKind] = OfKind()

    class Meta:
        proxy = True
        verbose_name = verbose_name_plural = _("generative UI")


class PresentForm(ToolForm):
    definition = forms.CharField(
        label=_("Image hosts"),
        required=False,
        widget=UnfoldAdminTextareaWidget({"rows": 3, "placeholder": "images.example.com"}),
        help_text=_(
            "One on each line. An image's address can carry data out of a chat, so list only "
            "hosts that you trust."
        ),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["definition"] = "\n".join(hosts_of(self.instance))

    def clean_definition(self) -> dict[str, Any]:
        return {"image_hosts": self.cleaned_data["definition"].lower().split()}


@admin.register(PresentTool, site=site)
class PresentAdmin(KindAdmin):
    kinds = (PresentTool.KIND,)
    icon, position = "dashboard", 25
    form = PresentForm
    fieldsets = (
        (
            None,
            {
                "fields": ("name", "slug", "description", "definition"),
                "description": _(
                    "Add this tool to an agent or an experience. Models use it more with a line "
                    "like this in the agent's instructions: “Whenever an answer has figures, a "
                    "comparison, a choice or a form, show it with the present tool.”"
                ),
            },
        ),
        _ACCESS,
    )

    def has_add_permission(self, request: HttpRequest) -> bool:
        """Only to bring back one that was deleted."""
        return super().has_add_permission(request) and not self.get_queryset(request).exists()
