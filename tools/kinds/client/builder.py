"""The admin's builder of client tools: its form field, and the preview that it asks for."""

from typing import Any

import orjson
from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from pydantic import JsonValue

from filters.chains import Chain
from tenants.api.bodies import Body
from tenants.errors import Invalid
from tools import calls
from tools.kinds.client.definition import checked, fields_of, schema_of
from tools.kinds.client.kind import ClientKind, card_of
from tools.kinds.client.starters import starters
from tools.models import Tool
from tools.offers import Offer


class Builder(forms.Widget):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        """The element writes to the text box inside it, which is all there is without scripts."""
        return format_html(
            '<script type="module" src="{}"></script>'
            '<koinon-card-builder preview="{}" lang="{}" starters="{}">{}</koinon-card-builder>',
            static("chat/builder.js"),
            reverse("admin:tools_clienttool_preview"),
            get_language(),
            orjson.dumps(starters()).decode(),
            forms.Textarea().render(name, value, attrs, renderer),
        )


class BuilderField(forms.JSONField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"label": "", "required": False, **options, "widget": Builder})

    def clean(self, value: Any) -> Any:
        return super().clean(value) or {}


class Draft(Body):
    slug: str = ""
    name: str = ""
    description: str = ""
    definition: JsonValue
    answer: JsonValue = None  # sent when the operator submits the preview's card
    is_error: bool = False


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    """Both sides of an unsaved tool, made by the code that serves a saved one."""
    try:
        return JsonResponse(_preview(Draft.read(orjson.loads(request.body))))
    except (Invalid, orjson.JSONDecodeError) as error:
        # Half-typed input is the normal case here, so it is a reply and no failure.
        return JsonResponse({"fault": str(error)})


def _preview(draft: Draft) -> dict[str, Any]:
    definition = checked(draft.definition)
    tool = Tool(
        slug=draft.slug or "untitled",
        name=draft.name or draft.slug or _("Untitled"),
        description=draft.description,
        definition=definition.model_dump(),
    )
    [function], card = ClientKind().functions(tool), card_of(tool)
    offer = Offer(function.name, tool, ClientKind(), function, Chain())
    shown: dict[str, Any] = {"function": offer.for_model.model_dump()}
    shown["card"] = card.model_dump(mode="json")
    for name, side in (("arguments", definition.arguments), ("answer", definition.answer)):
        fields = fields_of(side)
        listed = None if fields is None else [field.model_dump() for field in fields]
        shown[name] = {"schema": schema_of(side), "fields": listed}
    if draft.has("answer") and (
        outcome := calls.receive(offer, card, draft.answer, draft.is_error, [])
    ):
        shown["result"] = outcome.value
    return shown
