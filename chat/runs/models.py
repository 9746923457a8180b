"""A run, and the journal of its finished steps."""

from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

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


class Step(TenantRow):
    """Committed before the next one starts, so that a new attempt does not repeat it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    index = models.PositiveIntegerField()
    turn = models.TextField()  # a `providers.conversation.Turn`, as JSON
    parts = models.PositiveIntegerField()  # how many of the reply's parts are final after it
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["run", "index"], name="step_order"),)

    @classmethod
    def visible(cls, actor: Actor) -> Q:
        return owned_by(actor, "run__thread__")
