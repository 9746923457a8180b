"""A run, and the journal of its finished steps."""

from collections.abc import Sequence
from datetime import timedelta
from enum import StrEnum
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from audit.findings import Finding
from chat.threads.events import ACTIVE, State
from chat.threads.models import Routed, Thread, owned_by
from tenants.actor import Actor
from tenants.rows import TenantRow


class Run(TenantRow, Routed):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="runs")
    question_id = models.UUIDField()
    message_id = models.UUIDField()
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    # Who asked. Their rights are read again whenever the tenant's stamp changes.
    member_id = models.UUIDField()
    token_id = models.UUIDField(null=True)
    space_id = models.UUIDField()
    language = models.CharField()
    # Digests of `client_request_id`, and of the request that it came with.
    request_key = models.BinaryField()
    request_digest = models.BinaryField()

    # Who really answered.
    agent_revision = models.PositiveIntegerField()
    experience_revision = models.PositiveIntegerField(null=True)
    model_id = models.UUIDField()
    fingerprint = models.CharField()

    # The highest level, and the documents and datasets, of all that its model has read.
    privacy_level = models.PositiveSmallIntegerField(default=0)
    item_ids = ArrayField(models.UUIDField(), default=list)

    opening_parts = models.PositiveIntegerField(default=0)  # status lines that it started with
    state = models.CharField(default=State.QUEUED.value)
    error = models.JSONField(null=True)
    attempt = models.PositiveIntegerField(default=0)
    lost_leases = models.PositiveIntegerField(default=0)
    claimed_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    time_spent = models.DurationField(default=timedelta)  # by earlier attempts

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["member_id", "request_key"], name="one_run_a_request"),
            models.UniqueConstraint(
                fields=["thread"],
                condition=Q(state__in=[state.value for state in ACTIVE]),
                name="one_active_run",
            ),
        )
        indexes = (
            models.Index(
                fields=["created_at"], condition=Q(state=State.QUEUED.value), name="run_queue"
            ),
            models.Index(
                fields=["tenant"], condition=Q(state=State.RUNNING.value), name="run_leases"
            ),
        )

    @classmethod
    def visible(cls, actor: Actor) -> Q:
        return owned_by(actor, "thread__")

    def has_read(self, privacy_level: int, findings: Sequence[Finding]) -> None:
        levels = [privacy_level, *(finding.privacy_level for finding in findings)]
        self._widen(levels, [item for finding in findings for item in finding.item_ids])

    def inherit(self, earlier: "Sequence[Run]") -> None:
        """A reply can repeat anything in its history."""
        levels = [run.privacy_level for run in earlier]
        self._widen(levels, [item for run in earlier for item in run.item_ids])

    def _widen(self, levels: list[int], item_ids: list[UUID]) -> None:
        level, items = max([self.privacy_level, *levels]), {*self.item_ids, *item_ids}
        if (level, len(items)) != (self.privacy_level, len(self.item_ids)):
            self.privacy_level, self.item_ids = level, sorted(items)
            self.save(update_fields=["privacy_level", "item_ids"])


class CallState(StrEnum):
    QUEUED = "queued"
    ASKING = "asking"
    CONSENTED = "consented"
    SENT = "sent"  # a write that may have gone out, and is never sent again
    ENDED = "ended"
    UNKNOWN = "unknown"


class Step(TenantRow):
    """Committed before the next one starts, so that a new attempt does not repeat it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    index = models.PositiveIntegerField()
    turn = models.TextField()  # a `providers.conversation.Turn` as JSON, once it has finished
    parts = models.PositiveIntegerField()  # how many of the reply's parts are final after it
    created_at = models.DateTimeField(default=timezone.now)

    # A tool step.
    part = models.PositiveIntegerField(null=True)
    provider_call_id = models.CharField()
    state = models.CharField()
    signature = models.CharField()
    sent = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["run", "index"], name="step_order"),)

    @classmethod
    def visible(cls, actor: Actor) -> Q:
        return owned_by(actor, "run__thread__")
