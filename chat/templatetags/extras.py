"""What the basic view's composer takes over from the page for files and sources."""

from django import template

from chat.basic.extras import KEPT_TEXT, unsent
from chat.threads.models import Thread
from knowledge.models import Item, State
from tenants.sessions import current_actor

register = template.Library()


@register.simple_tag(takes_context=True)
def kept_text(context: template.Context, thread: Thread | None) -> str:
    session = context["request"].session
    if thread and session.get(KEPT_TEXT, [None])[0] == str(thread.id):
        return str(session.pop(KEPT_TEXT)[1])
    return ""


@register.simple_tag(takes_context=True)
def unsent_files(context: template.Context, thread: Thread | None) -> list[Item]:
    """Those that are not read yet are offered too: sending then says so, and forgets none."""
    files = unsent(current_actor(context["request"]), thread) if thread else []
    return [file for file in files if file.state != State.FAILED]
