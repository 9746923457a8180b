"""Each person's own key for a tool that asks for one."""

from django.db import transaction
from django.utils.translation import gettext as _

from tenants import configuration, hooks
from tenants.actor import Actor
from tenants.errors import Conflict
from tenants.roles import Permission
from tenants.secrets import Unreadable
from tools.models import PersonalKey, Tool


@transaction.atomic
def set_key(actor: Actor, tool: Tool, key: str) -> None:
    actor.require(Permission.CHAT_USE)
    if not tool.personal_keys or actor.member_id is None:
        raise Conflict(_("This tool does not take personal keys."), code="NO_PERSONAL_KEYS")
    configuration.check_fields(PersonalKey(tool=tool, member_id=actor.member_id, key=key.strip()))
    PersonalKey.objects.of(actor.tenant_id).update_or_create(
        tenant_id=actor.tenant_id,
        tool=tool,
        member_id=actor.member_id,
        defaults={"key": key.strip(), "refused": False},
    )
    hooks.changed(hooks.Change(actor, "tool.key_set", str(tool.id), str(tool)))


@transaction.atomic
def remove_key(actor: Actor, tool: Tool) -> None:
    actor.require(Permission.CHAT_USE)
    if PersonalKey.objects.visible_to(actor).filter(tool=tool).delete()[0]:
        hooks.changed(hooks.Change(actor, "tool.key_removed", str(tool.id), str(tool)))


def key_of(actor: Actor, tool: Tool) -> PersonalKey | None:
    # A key given for a new address must not follow a running answer to the old one.
    own = PersonalKey.objects.visible_to(actor).filter(tool=tool, tool__base_url=tool.base_url)
    found = own.first()
    return None if found is None or isinstance(found.key, Unreadable) else found


def mark_refused(actor: Actor, tool: Tool) -> None:
    PersonalKey.objects.visible_to(actor).filter(tool=tool).update(refused=True)
