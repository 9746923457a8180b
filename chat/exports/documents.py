"""What an export holds, whatever its format."""

from datetime import datetime
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from chat.exports.transcripts import Transcript
from chat.threads.events import Message
from tenants.actor import Actor
from tenants.api.bodies import Shown
from tenants.models import Tenant


class ExportedThread(Shown):
    id: UUID
    title: str
    organisation: str
    assistant_name: str
    created_at: datetime
    exported_at: datetime
    time_zone: str
    latest_message_id: UUID | None
    messages: list[Message]


def document_of(actor: Actor, transcript: Transcript) -> ExportedThread:
    thread = transcript.thread
    return ExportedThread(
        id=thread.id,
        title=thread.title or _("Untitled thread"),
        organisation=Tenant.objects.get(id=actor.tenant_id).name,
        assistant_name="",
        created_at=thread.created_at,
        exported_at=timezone.now(),
        time_zone=actor.time_zone or "UTC",
        latest_message_id=thread.latest_message_id,
        messages=transcript.messages,
    )
