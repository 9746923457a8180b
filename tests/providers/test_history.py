"""Whatever happened in a thread, the model gets a history that it accepts."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from providers.conversation import (
    Function,
    Image,
    Prompt,
    Question,
    Reply,
    ToolCall,
    ToolResult,
    estimate_tokens,
)
from providers.history import is_json_object, repair
from tests.providers.calling import target_at, try_once

IMAGE = Image(media_type="image/png", data=b"\x89\xff")
text = st.sampled_from(["", " ", "one", "two"])
call_id = st.sampled_from("abc")
call = st.builds(
    ToolCall, id=call_id, name=st.just("f"), arguments=st.sampled_from(["{}", '{"cut', ""])
)
turn = st.one_of(
    st.builds(Question, text=text, images=st.sampled_from([[], [IMAGE]])),
    st.builds(Reply, text=text, tool_calls=st.lists(call, max_size=2, unique_by=lambda it: it.id)),
    st.builds(ToolResult, call_id=call_id, name=st.just("f"), content=text),
)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(st.lists(turn, max_size=8), st.booleans())
def test_any_history_is_repaired(turns, takes_tools):
    prompt = Prompt(turns=turns)
    target = target_at("http://lab.invalid", takes_tools=takes_tools, takes_images=True)

    repaired = repair(prompt, target).turns

    assert Prompt.model_validate_json(prompt.model_dump_json()) == prompt
    assert re.fullmatch("q(r(q|t+))*", "".join(each.type[0] for each in repaired))
    for position, each in enumerate(repaired):
        if isinstance(each, Reply):
            assert each.text.strip() or each.tool_calls
            assert all(is_json_object(call.arguments) for call in each.tool_calls)
            results = repaired[position + 1 : position + 1 + len(each.tool_calls)]
            assert [result.call_id for result in results] == [call.id for call in each.tool_calls]
        else:
            assert (
                each.content if isinstance(each, ToolResult) else each.text.strip() or each.images
            )
    kept = " ".join(each.text for each in repaired if isinstance(each, Question))
    assert all(each.text.strip() in kept for each in turns if isinstance(each, Question))


def test_a_plain_model_is_sent_no_tools_images_or_system_prompt(model):
    turns = [
        Question(text="What is this?", images=[IMAGE]),
        Reply(tool_calls=[ToolCall(id="a", name="look", arguments="{}")]),
        ToolResult(call_id="a", name="look", content="A cat"),
    ]
    prompt = Prompt(
        instructions="Be brief.", turns=turns, functions=[Function(name="look", parameters={})]
    )

    try_once(target_at(model.url, takes_tools=False, takes_system_prompt=False), prompt)

    [body] = model.requests
    assert "tools" not in body
    assert [(message["role"], message["content"]) for message in body["messages"]] == [
        ("user", "Be brief.\n\nWhat is this?\n\n(An image was attached, which you cannot see.)"),
        ("assistant", "Called look with {}"),
        ("user", "Result from look: A cat"),
    ]


def test_token_estimates_are_cautious():
    assert [estimate_tokens(text) for text in ("", "a", "abcdefghi", "漢字かな", "\ud800")] == [
        0,
        1,
        3,
        4,
        1,
    ]
