"""Ready-made detectors, each a module of `filters.detectors`."""

from importlib import import_module
from typing import TYPE_CHECKING

from django.db import models
from django.utils.translation import gettext_lazy as _

from filters.kinds import Kind, Matcher
from tenants.errors import Invalid

if TYPE_CHECKING:
    from filters.models import Filter


class Detects(models.TextChoices):
    """In the order in which they run: part of an IBAN can look like a card or a phone."""

    KEYS = "keys", _("API keys, tokens and private keys")
    EMAILS = "emails", _("Email addresses")
    IBANS = "ibans", _("IBANs")
    CARDS = "cards", _("Card numbers")
    PHONES = "phones", _("Phone numbers")


def _build(row: "Filter", streamed: bool) -> list[Matcher]:
    if not (names := [name for name in Detects.values if name in row.detectors]):
        raise Invalid.field("detectors", _("Choose at least one thing to detect."))
    return [import_module(f"filters.detectors.{name}").DETECTOR for name in names]


KIND = Kind("detector", _("Detectors"), ("detectors",), _build)
