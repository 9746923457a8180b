"""Admin pages for filters, with a box that tries the form as it stands."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from filters.hits import Stage
from filters.kinds import KINDS
from filters.kinds.detector import Detects
from filters.models import Filter
from filters.trials import LONGEST_SAMPLE, try_filter
from tenants.actor import Actor
from tenants.admin import ManagedAdmin, Section, site
from tenants.admin.forms import ManagedForm
from tenants.errors import Forbidden

_SETTINGS = ("detectors", "words", "pattern", "max_length")


class FilterForm(ManagedForm):
    detectors = forms.MultipleChoiceField(
        label=_("Detects"),
        choices=Detects.choices,
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )
    stages = forms.MultipleChoiceField(
        label=_("Looks at"),
        choices=Stage.choices,
        initial=Stage.values,
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )


def _draft(actor: Actor, row: Filter, changes: Mapping[str, Any], revision: int | None) -> Filter:
    """Checks the settings as saving would, and stores nothing."""
    draft = Filter(slug="trial", **changes)
    draft.name = draft.name or str(_("New filter"))
    draft.before_change(actor, None)
    return draft


@admin.register(Filter, site=site)
class FilterAdmin(ManagedAdmin):
    section, icon, position = Section(_("Safety"), 50), "filter_alt", 10
    form = FilterForm
    ordering = ("position", "slug")
    search_fields = ("name", "slug")
    prepopulated_fields = {"slug": ("name",)}
    list_display = ("name", "kind", "action", "everywhere", "position", "enabled", "space")
    list_filter = ("action", "everywhere")
    deletion_warning = _("Whatever it is attached to will no longer be filtered by it.")
    change_form_after_template = "filters/box.html"
    fieldsets = (
        (None, {"fields": ("name", "slug", "space", "enabled")}),
        (_("Where it applies"), {"fields": ("everywhere", "stages", "position")}),
        (_("What it does"), {"fields": ("kind", *_SETTINGS, "action", "replacement")}),
    )

    class Media:
        js = ("filters/box.js",)

    @property
    def conditional_fields(self) -> dict[str, str]:
        readers = {
            name: [kind.name for kind in KINDS.values() if name in kind.fields]
            for name in _SETTINGS
        }
        shown = {name: f"{kinds}.includes(kind)" for name, kinds in readers.items()}
        return shown | {"replacement": "$data.action == 'redact'"}

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"everywhere": True, **super().get_changeform_initial_data(request)}

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(require_POST(self.try_view))
        return [path("try/", view, name="filters_filter_try"), *super().get_urls()]

    def try_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_module_permission(request):
            raise Forbidden
        form = self.get_form(request)(request.POST)
        form.store = _draft
        for name in ("slug", "space"):
            form.fields.pop(name, None)
        sample = request.POST.get("sample", "").replace("\r\n", "\n")
        if len(sample) > LONGEST_SAMPLE:
            form.add_error(None, _("A sample may have up to %d characters.") % LONGEST_SAMPLE)
        trial = try_filter(form.instance, sample) if form.is_valid() else None
        return render(request, "filters/trial.html", {"form": form, "trial": trial})
