"""Appends to an organisation's log, erases payloads, and checks the chain.

Each entry's seal is a keyed hash of the seal before it, the entry's ids and a salted hash of its
payload. The key is not in the database, so a change made there cannot be covered up.
"""

import hashlib
import secrets
from dataclasses import dataclass
from uuid import UUID

import orjson
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from audit.models import Entry
from tenants import configuration
from tenants.actor import Actor
from tenants.errors import Forbidden
from tenants.hooks import Change
from tenants.models import User
from tenants.roles import Permission


@dataclass(frozen=True)
class Verification:
    entries: int
    # The last sound entry's. Kept elsewhere, it also shows if the end was cut off later.
    seal: str
    broken_at: int | None = None


@transaction.atomic(savepoint=False)
def append(change: Change) -> None:
    actor = change.actor
    configuration.take_turn(actor)
    latest = Entry.objects.of(actor.tenant_id).order_by("-seq").values_list("seq", "seal")
    seq, seal = latest.first() or (0, "")
    by = User.objects.get(id=actor.user_id).email if actor.user_id else None
    details = {"by": by, "label": change.label, "before": change.before, "after": change.after}
    entry = Entry(
        tenant_id=actor.tenant_id,
        seq=seq + 1,
        created_at=timezone.now(),
        action=change.action,
        member_id=actor.member_id,
        token_id=actor.token_id,
        target_id=change.target_id,
        payload=orjson.dumps(details, default=str).decode(),
        salt=secrets.token_hex(16),
    )
    entry.payload_hash = _payload_hash(entry)
    entry.seal = _seal(seal, entry)
    entry.save()


@transaction.atomic
def erase(actor: Actor, subject_id: UUID) -> int:
    """Empties the entries by or about this id, and returns how many. The chain stays whole."""
    if not actor.is_command_line:
        raise Forbidden
    entries = Entry.objects.of(actor.tenant_id).exclude(payload="")
    about = entries.filter(Q(target_id=str(subject_id)) | Q(member_id=subject_id))
    if erased := about.update(payload="", salt=""):
        append(Change(actor, "log.erased", str(subject_id), after={"entries": erased}))
    return erased


def verify(actor: Actor) -> Verification:
    actor.require(Permission.LOG_READ, actor.tenant_id)
    seq, seal = 0, ""
    for entry in Entry.objects.visible_to(actor).order_by("seq").iterator():
        payload_holds = not entry.payload or entry.payload_hash == _payload_hash(entry)
        if not payload_holds or entry.seal != _seal(seal, entry):
            return Verification(seq, seal, broken_at=seq + 1)
        seq, seal = entry.seq, entry.seal
    # An organisation's creation is its first entry, so an empty log has been emptied.
    return Verification(seq, seal, broken_at=None if seq else 1)


def _payload_hash(entry: Entry) -> str:
    return hashlib.sha256((entry.salt + entry.payload).encode()).hexdigest()


def _seal(previous: str, entry: Entry) -> str:
    ids = [entry.id, entry.tenant_id, entry.member_id, entry.token_id, entry.target_id]
    covered = [previous, entry.seq, entry.created_at, entry.action, *ids, entry.payload_hash]
    return salted_hmac("koinon.log", orjson.dumps(covered), algorithm="sha256").hexdigest()
