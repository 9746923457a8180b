"""However a run's output is cut into ticks and folds, it adds up to the same parts."""

import json
from datetime import UTC, datetime
from uuid import uuid4

from hypothesis import given, settings
from hypothesis import strategies as st

from chat.runs.output import Output
from chat.threads import events
from tests.fixtures.chat import reduce

pieces = st.text(st.characters(codec=None, exclude_categories=()) | st.just("\0"), min_size=1)
actions = st.lists(
    st.tuples(st.sampled_from(["text", "reasoning", "status"]), pieces)
    | st.tuples(st.sampled_from(["reset", "tick", "refused tick"]), st.integers(0, 3)),
    max_size=30,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(actions)
def test_folding_equals_replaying(script):
    reply = events.Message(
        id=uuid4(), parent_id=None, role="assistant", parts=[], created_at=datetime.now(UTC)
    )
    empty = reply.model_dump(mode="json")
    output, stored, expected, joins = Output(reply.id, 0, lambda: None), [], [], False

    for action, value in [*script, ("tick", 0)]:
        if action == "tick":
            stored += (changes := output.take())
            events.apply(reply, events.CHANGES.validate_json(f"[{','.join(changes)}]"))
        elif action == "refused tick":
            output.give_back(output.take())
        elif action == "reset":
            output.reset(min(value, len(expected)))
            expected, joins = expected[:value], False
        else:
            output.status("NOTE", value) if action == "status" else getattr(output, action)(value)
            clean = "".join(
                "\ufffd" if c == "\0" or "\ud800" <= c <= "\udfff" else c for c in value
            )
            if joins and expected[-1][0] == action:
                clean = expected.pop()[1] + clean
            expected.append((action, clean))
            joins = action != "status"

    assert [(part.type, part.text) for part in reply.parts] == expected
    assert reduce([empty], list(map(json.loads, stored))) == [reply.model_dump(mode="json")]
