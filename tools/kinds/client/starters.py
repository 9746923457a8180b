"""Ready-made client tools for the builder to start from, in the operator's language."""

from typing import Any

from django.utils.translation import gettext as _

from tools.controls import FieldType
from tools.kinds.client.definition import Definition, FormField

US_STATES = (
    "AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH "
    "NJ NM NY NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY AS GU MP PR VI"
)


def _field(name: str, label: str, kind: FieldType = "text", **rest: Any) -> FormField:
    return FormField(name=name, label=label, type=kind, **{"required": True, **rest})


def _starter(slug: str, name: str, description: str, **definition: Any) -> dict[str, Any]:
    written = Definition(**definition).model_dump()
    return {"slug": slug, "name": name, "description": description, "definition": written}


def starters() -> list[dict[str, Any]]:
    reason = _field("reason", _("Reason"), help=_("Why this is needed, in one sentence."))
    name = _field("full_name", _("Full name"))
    street = _field("street", _("Street address"))
    unit = _field("unit", _("Apartment or suite"), required=False)
    city = _field("city", _("City"))
    state = _field("state", _("State"), "dropdown", options=US_STATES.split())
    return [
        _starter(
            "us_address",
            _("US address"),
            _("Ask the person for a postal address in the United States."),
            arguments=[reason],
            answer=[name, street, unit, city, state, _field("zip", _("ZIP code"))],
        ),
        _starter(
            "international_address",
            _("International address"),
            _("Ask the person for a postal address in any country."),
            arguments=[reason],
            answer=[
                *(name, street, unit, city),
                _field("region", _("Region or province"), required=False),
                _field("postal_code", _("Postal code"), required=False),
                _field("country", _("Country")),
            ],
        ),
        _starter(
            "contact_details",
            _("Contact details"),
            _("Ask the person how they can be reached."),
            arguments=[reason],
            answer=[
                name,
                _field("email", _("Email"), "email"),
                _field("phone", _("Phone"), "phone", required=False),
            ],
        ),
        _starter(
            "confirm_destructive",
            _("Confirm something destructive"),
            _("Ask the person before doing anything that cannot be undone."),
            card="approval",
            arguments=[
                _field("action", _("Action"), help=_("Exactly what will be done, and to what.")),
                reason,
                _field("consequences", _("What will be lost"), "long_text"),
            ],
        ),
        _starter(
            "approve_spend",
            _("Approve a spend"),
            _("Ask the person before spending any money."),
            card="approval",
            arguments=[
                _field("amount", _("Amount"), "number"),
                _field("currency", _("Currency"), help=_("A three-letter code, such as EUR.")),
                _field("payee", _("Paid to")),
                reason,
            ],
        ),
    ]
