"""Makes any history one that providers accept, without what the model does not take."""

from collections.abc import Iterable, Iterator

import orjson

from providers.conversation import Prompt, Question, Reply, ToolCall, ToolResult, Turn
from providers.target import Target

# The model reads these, not people.
NO_RESULT = "This call was interrupted and has no result. It may or may not have taken effect."
EMPTY_RESULT = "(empty)"
INTERRUPTED = "(The answer was interrupted.)"
IMAGE_LEFT_OUT = "(An image was attached, which you cannot see.)"
CONTINUE = "Continue."


def repair(prompt: Prompt, target: Target) -> Prompt:
    """Starts with a question and never ends with a reply. Roles alternate; nothing is empty."""
    turns: Iterable[Turn] = _with_every_result(prompt.turns)
    if not target.takes_tools:
        turns = map(_tools_as_text, turns)
    if not target.takes_images:
        turns = map(_without_images, turns)
    repaired = _alternating(turns)
    instructions = prompt.instructions
    if instructions and not target.takes_system_prompt:
        repaired = _alternating([Question(text=instructions), *repaired])
        instructions = ""
    functions = prompt.functions if target.takes_tools else []
    return prompt.model_copy(
        update={"instructions": instructions, "turns": repaired, "functions": functions}
    )


def _with_every_result(turns: list[Turn]) -> Iterator[Turn]:
    """Each call is followed by exactly one result. Results of no call are dropped."""
    calls: list[ToolCall] = []
    results: dict[str, ToolResult] = {}
    for turn in [*turns, Question(text="")]:
        if isinstance(turn, ToolResult):
            results[turn.call_id] = (
                turn if turn.content else turn.model_copy(update={"content": EMPTY_RESULT})
            )
            continue
        for call in calls:
            yield results.get(call.id) or ToolResult(
                call_id=call.id, name=call.name, content=NO_RESULT, is_error=True
            )
        calls, results = [], {}
        if isinstance(turn, Reply) and turn.tool_calls:
            calls = [_with_an_object(call) for call in turn.tool_calls]
            yield turn.model_copy(update={"tool_calls": calls})
        else:
            yield turn


def _with_an_object(call: ToolCall) -> ToolCall:
    """Providers refuse a history with broken arguments, even though their model wrote them."""
    return call if is_json_object(call.arguments) else call.model_copy(update={"arguments": "{}"})


def is_json_object(text: str) -> bool:
    try:
        return isinstance(orjson.loads(text), dict)
    except orjson.JSONDecodeError:
        return False


def _tools_as_text(turn: Turn) -> Turn:
    if isinstance(turn, ToolResult):
        return Question(
            text=f"{'Error' if turn.is_error else 'Result'} from {turn.name}: {turn.content}"
        )
    if isinstance(turn, Reply) and turn.tool_calls:
        return Reply(
            text=_joined(
                turn.text,
                *(f"Called {call.name} with {call.arguments}" for call in turn.tool_calls),
            )
        )
    return turn


def _without_images(turn: Turn) -> Turn:
    if isinstance(turn, Question) and turn.images:
        return Question(text=_joined(turn.text, IMAGE_LEFT_OUT))
    return turn


def _alternating(turns: Iterable[Turn]) -> list[Turn]:
    kept: list[Turn] = []
    for turn in turns:
        last = kept[-1] if kept else None
        if isinstance(turn, Question) and (turn.text.strip() or turn.images):
            if isinstance(last, Question):
                kept[-1] = Question(
                    text=_joined(last.text, turn.text), images=last.images + turn.images
                )
                continue
            if isinstance(last, ToolResult):
                kept.append(Reply(text=INTERRUPTED))
            kept.append(turn)
        elif last is None:
            continue
        elif isinstance(turn, Reply) and (turn.text.strip() or turn.tool_calls):
            if isinstance(last, Reply):
                kept[-1] = turn.model_copy(update={"text": _joined(last.text, turn.text)})
            else:
                kept.append(turn)
        elif isinstance(turn, ToolResult):
            kept.append(turn)
    if not kept or isinstance(kept[-1], Reply):
        kept.append(Question(text=CONTINUE))
    return kept


def _joined(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text.strip())
