"""The status lines that a reply starts with."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from chat.agents.plans import Plan
from chat.runs.models import Step
from chat.threads.models import Message, Thread
from chat.threads.parts import FilePart, Part, StatusPart
from filters.chains import Hit


def notices_for(
    thread: Thread, plan: Plan, *, had_tools: list[UUID], files: list[FilePart], hits: Sequence[Hit]
) -> list[Part]:
    notices: list[Part] = [StatusPart(code="FILTERED", text=hit.line) for hit in hits]
    if set(had_tools) != set(thread.tool_ids):
        text = _("No tools are added any more.")
        if names := [tool.name for tool in plan.optional_tools if tool.id in thread.tool_ids]:
            text = _("Added tools: %(names)s.") % {"names": ", ".join(names)}
        notices.append(StatusPart(code="TOOLS_CHANGED", text=text))
    if not plan.target.takes_images and any(file.kind == "image" for file in files):
        text = _("This model is not known to read images, so it was not sent any.")
        notices.append(StatusPart(code="IMAGES_LEFT_OUT", text=text))
    return notices


def already_done(thread: Thread, parent_id: UUID | None, *, edited: bool) -> list[Part]:
    """What the replies that this one replaces did outside Koinon."""
    messages = Message.objects.of(thread.tenant_id).filter(thread_id=thread.id)
    if not edited:
        questions = messages.filter(Q(id=parent_id))
    else:
        questions = messages.filter(parent_id=parent_id, role="user")
    sent = Step.objects.of(thread.tenant_id).filter(
        run__thread_id=thread.id, run__question_id__in=questions.values("id"), sent=True
    )
    places = list(sent.order_by("created_at").values_list("run__message_id", "part"))
    if not places:
        return []
    parts = dict(messages.filter(id__in={reply for reply, _ in places}).values_list("id", "parts"))
    names = ", ".join("{label}: {name}".format(**parts[reply][index]) for reply, index in places)
    text = _("An earlier reply to this question already sent: %(calls)s.") % {"calls": names}
    return [StatusPart(code="ALREADY_DONE", text=text)]
