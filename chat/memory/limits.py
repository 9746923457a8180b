"""Reading, changing and enforcing an organisation's limits on memory."""

from django.db import transaction
from django.utils.translation import gettext as _

from chat.memory.models import MemorySettings
from tenants import configuration
from tenants.actor import Actor
from tenants.api.bodies import Body, Shown
from tenants.errors import Forbidden


class MemoryLimits(Shown):
    allowed: bool
    max_characters: int
    max_days: int


class MemoryLimitsChange(Body):
    allowed: bool | None = None
    max_characters: int | None = None
    max_days: int | None = None


def limits_of(actor: Actor) -> MemoryLimits:
    return MemoryLimits.model_validate(MemorySettings.of(actor.tenant_id))


@transaction.atomic
def change_limits(actor: Actor, change: MemoryLimitsChange) -> None:
    actor.require(MemorySettings.WRITE, actor.tenant_id)
    configuration.take_turn(actor)
    stored = MemorySettings.of(actor.tenant_id)
    configuration.save(actor, stored, change.model_dump(exclude_none=True))


def require_memory(actor: Actor) -> None:
    if not limits_of(actor).allowed:
        raise Forbidden(_("Your organisation does not allow memory."), code="MEMORY_FORBIDDEN")
