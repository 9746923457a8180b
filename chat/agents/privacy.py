"""Nothing reaches a model whose privacy level is below its own."""

from collections.abc import Iterable
from typing import Protocol

from django.utils.translation import gettext as _

from providers.models import Model
from tenants.errors import Conflict


class Private(Protocol):
    @property
    def privacy_level(self) -> int: ...


def mismatch(model: Model, things: Iterable[Private]) -> Conflict | None:
    for thing in things:
        if thing.privacy_level > model.privacy_level:
            detail = _(
                "%(thing)s has privacy level %(needed)d, but the model %(model)s is trusted only "
                "up to %(level)d. An operator must choose another model, or change a level."
            )
            levels = {"needed": thing.privacy_level, "level": model.privacy_level}
            return Conflict(
                detail % {"thing": thing, "model": model, **levels}, code="PRIVACY_LEVEL"
            )
    return None
