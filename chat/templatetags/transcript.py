"""What the message templates need. The Markdown libraries load with the first message."""

from django import template
from django.utils.html import format_html

from chat.markup.arrangement import Arranged, arranged, citations_of
from chat.markup.citations import numbered
from chat.threads.events import Message

MAX_FORMATTED_CHARACTERS = 200_000  # on a page, where formatting holds a view thread

register = template.Library()
register.filter(arranged)


@register.filter
def template_of(part: Arranged) -> str:
    return f"chat/parts/{part.type}.html"


@register.filter
def direction(text: str) -> str:
    from chat.markup import markdown

    return markdown.direction(text)


@register.simple_tag(takes_context=True)
def markdown(context: template.Context, text: str, cited_in: Message | None = None) -> str:
    from chat.markup.markdown import to_html

    printing = bool(context.get("printing"))
    citations = citations_of(cited_in) if cited_in else {}
    if len(text) > MAX_FORMATTED_CHARACTERS and not printing:
        return format_html('<p class="typed">{}</p>', numbered(text, citations))
    return to_html(text, printing=printing, citations=citations)
