"""A proposal to save one reply in the Library."""

from enum import StrEnum

from django.db import models
from django.db.models import Q
from django.utils import timezone

from chat.runs.models import Run
from chat.threads.models import owned_by
from tenants.actor import Actor
from tenants.rows import Revised, TenantRow


class ProposalState(StrEnum):
    OPEN = "open"
    CANCELLED = "cancelled"  # until it is edited again
    SAVED = "saved"


class Proposal(TenantRow, Revised):
    """Holds its latest revision. It is as private as its thread, and goes with it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="proposals")
    state = models.CharField(default=ProposalState.OPEN.value)
    title = models.CharField(max_length=200)
    text = models.TextField()
    collection_id = models.UUIDField()
    replaces_id = models.UUIDField(null=True)
    publish = models.BooleanField(default=False)
    item_id = models.UUIDField(null=True)  # once it is saved
    created_at = models.DateTimeField(default=timezone.now)

    @classmethod
    def visible(cls, actor: Actor) -> Q:
        return owned_by(actor, "run__thread__")
