"""The calls that Koinon makes before it asks the model anything."""

from collections.abc import Iterator

import orjson

from chat.agents import help
from chat.agents.plans import Plan
from chat.runs.history import Exchange
from chat.threads.parts import FilePart, text_of
from providers.conversation import ToolCall
from tools.kinds import knowledge


def preparations(plan: Plan, question: Exchange) -> Iterator[ToolCall]:
    """They have no id, which is how their results come to stand in front of the question."""
    text, alone = text_of(question.parts).strip(), not plan.target.takes_tools
    if alone and (topic := help.plain_topic(text)):
        yield _call(help.NAME, topic=topic)
        return
    for item_id in plan.sources.documents:
        yield _call(knowledge.READ_DOCUMENT, item_id=item_id)
    if not question.runs:  # A reply that is being continued has read them already.
        for part in question.parts:
            if isinstance(part, FilePart) and part.kind != "image":
                yield _call(knowledge.READ_ATTACHMENT, item_id=part.file_id)
    if alone and text and knowledge.SEARCH in plan.offers:
        yield _call(knowledge.SEARCH, query=text[: knowledge.MAX_QUERY_CHARACTERS])


def _call(name: str, **arguments: object) -> ToolCall:
    return ToolCall(id="", name=name, arguments=orjson.dumps(arguments).decode())
