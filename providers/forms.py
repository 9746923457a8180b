"""The forms on the page that connects a model."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from providers.connecting import KINDS
from providers.listing import Listed
from providers.models import Provider
from tenants.secrets import fits_a_header


def _text(label: Any, *, max_length: int = 200, **options: Any) -> forms.CharField:
    options.setdefault("widget", widgets.UnfoldAdminTextInputWidget)
    return forms.CharField(label=label, max_length=max_length, required=False, **options)


class ProviderForm(forms.Form):
    kind = forms.ChoiceField(
        label=_("Provider"),
        choices=[(key, kind.name) for key, kind in KINDS.items()],
        widget=widgets.UnfoldAdminSelectWidget({"x-model.fill": "kind"}),
    )
    base_url = _text(
        _("Address"),
        max_length=500,
        widget=widgets.UnfoldAdminTextInputWidget({"x-bind:placeholder": "kinds[kind]?.example"}),
    )
    region = _text(
        _("Region"),
        validators=Provider._meta.get_field("region").validators,
        widget=widgets.UnfoldAdminTextInputWidget({"placeholder": "us-east-1"}),
    )
    api_key = _text(
        _("API key"),
        max_length=8192,
        validators=[fits_a_header],
        help_text=_("It is stored encrypted, and never shown again."),
        widget=widgets.UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
    )


class ModelForm(forms.Form):
    listed = forms.ChoiceField(
        label=_("Model"), required=False, widget=widgets.UnfoldAdminSelect2Widget
    )
    name = _text(_("Or type its name"), help_text=_("On Azure, type the deployment's name."))

    def __init__(self, *args: Any, listing: list[Listed], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [("", _("Choose a model")), *((each.name, each.name) for each in listing)]
        self.fields["listed"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        cleaned["name"] = cleaned.get("name") or cleaned.get("listed")
        if not (cleaned["name"] or self.errors):
            self.add_error("listed", _("Choose a model, or type its name."))
        return cleaned


class DownloadForm(forms.Form):
    name = forms.CharField(
        label=_("Name in Ollama's library"),
        max_length=200,
        initial="qwen3:4b",
        help_text=_("qwen3:4b takes about 2.5 GB of disk, and a little more of memory."),
        widget=widgets.UnfoldAdminTextInputWidget,
    )
