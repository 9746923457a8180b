"""Every protocol, against a loopback server that speaks it."""

import asyncio
import json
import os
from dataclasses import replace
from uuid import uuid4

import pytest

from providers import gateway
from providers.conversation import Function, Image, Prompt, Question, Reply, ToolResult, Usage
from providers.listing import Listed, list_models
from providers.target import Protocol
from tenants import outbound
from tests.fixtures.model import calls, completion, fails, says
from tests.fixtures.waiting import eventually
from tests.providers import wires
from tests.providers.calling import Heard, asking, target_at, try_once

BEARER = ("Authorization", "Bearer sk-secret-key")
CLAUDE = "anthropic.claude-sonnet-5-5"
# Its words, a model's name, the path that is called, and the header with the key.
PROTOCOLS = {
    "openai": (wires.chat, "small", "/chat/completions", BEARER),
    "ollama": (wires.chat, "qwen3", "/v1/chat/completions", BEARER),
    "azure": (wires.chat, "mine", "/openai/v1/chat/completions", ("api-key", "sk-secret-key")),
    "openai_responses": (wires.responses, "gpt-6-luna", "/responses", BEARER),
    "anthropic": (
        wires.anthropic,
        "claude-sonnet-5-5",
        "/v1/messages",
        ("x-api-key", "sk-secret-key"),
    ),
    "gemini": (
        wires.gemini,
        "gemini-3.8-flash",
        "/v1beta/models/gemini-3.8-flash:streamGenerateContent",
        ("x-goog-api-key", "sk-secret-key"),
    ),
    "bedrock": (wires.bedrock, CLAUDE, f"/model/{CLAUDE}/converse-stream", BEARER),
}
WEATHER = Function(name="weather", description="Today's", parameters={"type": "object"})
SIGNED = {
    "type": "reasoning.text",
    "text": "Hm",
    "signature": "s",
    "id": "r",
    "format": "anthropic-claude-v1",
    "index": None,
}
every_protocol = pytest.mark.parametrize("protocol", Protocol.values)


def speaking(protocol, model, **fields):
    return target_at(model.origin, protocol, PROTOCOLS[protocol][1], region="eu-west-1", **fields)


@every_protocol
def test_a_tool_loop_sends_back_what_the_provider_signed(protocol, model, monkeypatch):
    for name in [
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "AZURE_OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "GOOGLE_API_KEY",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_PROFILE",
        "AWS_SESSION_TOKEN",
        "AWS_BEARER_TOKEN_BEDROCK",
    ]:
        monkeypatch.setenv(name, "from-the-machine")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Own: from-the-machine\nanthropic-beta: from-the-machine")
    for name in ("HTTP_PROXY", "ALL_PROXY", "OPENAI_BASE_URL", "AWS_ENDPOINT_URL"):
        monkeypatch.setitem(os.environ, name, f"{model.origin}/from-the-machine")
    wire, _, path, (header, key) = PROTOCOLS[protocol]
    target = speaking(protocol, model, takes_images=True)
    question = Question(text="Rain?", images=[Image(media_type="image/png", data=b"pixels")])
    prompt = Prompt(
        instructions="Be brief.", turns=[question], functions=[WEATHER], max_output_tokens=777
    )
    model.replies(wire(["I will ", "look ", "it up."], call=True), wire(["Dry."]), wire(["Dry."]))

    reply, heard, usage = try_once(target, prompt)

    assert (reply.text, reply.reasoning) == ("I will look it up.", wires.THOUGHT)
    assert (heard.joined("text"), heard.joined("reasoning")) == (reply.text, reply.reasoning)
    [call] = reply.tool_calls
    assert json.loads(call.arguments) == json.loads(heard.joined((0, "weather"))) == wires.ARGUMENTS
    assert (reply.finish, usage) == ("tool_calls", Usage(input_tokens=10, output_tokens=5))
    assert "look" not in json.dumps(reply.replay)
    request = model.received[0]
    assert (request.path, request.headers[header]) == (path, key)
    assert request.raw_path.startswith("/"), "it went through a proxy"
    assert "from-the-machine" not in repr(request.headers)
    sent = json.dumps(model.requests[0])
    assert all(word in sent for word in ("Be brief.", "Rain?", "Today's", "777", "cGl4ZWxz"))

    stored = Reply.model_validate_json(reply.model_dump_json())
    prompt.turns += [stored, ToolResult(call_id=call.id, name="weather", content="No rain")]
    assert try_once(target, prompt)[0].text == "Dry."
    assert try_once(replace(target, model_name=target.model_name + "-2"), prompt)[0].text == "Dry."

    own, foreign = (json.dumps(body) for body in model.requests[1:])
    kept = wires.THOUGHT if wire is wires.chat else wires.SIGNATURE
    assert kept in own and kept not in foreign
    assert all(word in body for word in (reply.text, "Oslo", "No rain") for body in (own, foreign))


@every_protocol
def test_failures_are_told_apart(protocol, model):
    wire = PROTOCOLS[protocol][0]
    unfinished = wire(["Half "])
    unfinished.closing = b""
    if wire is not wires.chat:
        del unfinished.pieces[-2 if protocol in ("anthropic", "bedrock") else -1 :]
    cases = [
        (fails(401, "Wrong key sk-secret-key"), "PROVIDER_KEY_REFUSED"),
        (fails(429, retry_after=7), "PROVIDER_RATE_LIMITED"),
        (fails(503), "PROVIDER_UNAVAILABLE"),
        (fails(400, "No sk-secret-key here"), "PROVIDER_REJECTED"),
        (wire(["Half ", "an ", "answer"]).dropped_after(3), "PROVIDER_INTERRUPTED"),
        (unfinished, "PROVIDER_INTERRUPTED"),
    ]
    model.replies(*(script for script, _ in cases))

    errors = [try_once(speaking(protocol, model))[0] for _ in cases]

    assert [getattr(error, "code", error) for error in errors] == [code for _, code in cases]
    assert errors[1].retry_after == 7
    assert len(model.requests) == len(cases), "an SDK retried by itself"
    assert all("Lab" in error.detail and "sk-secret" not in error.detail for error in errors)


@every_protocol
@pytest.mark.parametrize("pieces_sent", [0, 4])
def test_stop_hangs_up_on_a_silent_model(protocol, pieces_sent, model):
    answer = PROTOCOLS[protocol][0](["One ", "two ", "three ", "four"]).held_after(pieces_sent)
    model.replies(answer)
    target = speaking(protocol, model)

    async def stop():
        client = await gateway.client_for(target)
        task = asyncio.create_task(client.attempt(target, asking(), Heard()).run())
        assert await asyncio.to_thread(answer.holding.wait, 20)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.to_thread(eventually, lambda: model.open_streams == 0, 5)

    outbound.run(stop)


@pytest.mark.parametrize(
    ("vendor", "thought", "sent_back"),
    [
        ("openai", {}, {}),
        ("deepseek", {"reasoning_content": "Hm"}, {"reasoning_content": "Hm"}),
        ("mistral", {"content": [{"type": "thinking", "thinking": [{"text": "Hm"}]}]}, {}),
        (
            "openrouter",
            {"reasoning_details": [SIGNED]},
            {"reasoning_details": [SIGNED], "reasoning": ""},
        ),
    ],
)
def test_each_vendor_gets_reasoning_back_its_own_way(
    model, monkeypatch, vendor, thought, sent_back
):
    monkeypatch.setattr("providers.protocols.openai.VENDORS", {"127.0.0.1": vendor})
    target, prompt = target_at(model.url, model_name=f"{vendor}/one"), asking(functions=[WEATHER])
    model.replies(completion([thought], None) + says("I will look.") + calls("weather"))

    reply = try_once(target, prompt)[0]
    prompt.turns += [
        reply,
        ToolResult(call_id=reply.tool_calls[0].id, name="weather", content="Dry"),
    ]
    try_once(target, prompt)

    assert (reply.text, reply.reasoning) == ("I will look.", "Hm" if thought else "")
    message = model.requests[1]["messages"][1]
    assert message.pop("tool_calls")[0]["function"]["name"] == "weather"
    assert message == {"role": "assistant", "content": "I will look.", **sent_back}


def test_bedrock_signs_with_an_access_key(model):
    model.replies(wires.bedrock(["Hi"]))
    assert try_once(speaking("bedrock", model, access_key_id="AKIDEXAMPLE"))[0].text == "Hi"
    authorization = model.received[0].headers["Authorization"]
    assert authorization.startswith("AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/")
    assert "/eu-west-1/bedrock/aws4_request" in authorization and "sk-secret" not in authorization


def test_bedrock_streams_more_answers_than_a_default_thread_pool(model):
    answers = [wires.bedrock(["One ", "two"]).held_after(4) for _ in range(45)]
    model.replies(*answers)
    target = speaking("bedrock", model, model_id=uuid4())

    async def all_at_once():
        client, sinks = await gateway.client_for(target), [Heard() for _ in answers]
        running = asyncio.gather(*(client.attempt(target, asking(), sink).run() for sink in sinks))
        await asyncio.to_thread(eventually, lambda: all(sink.joined("text") for sink in sinks))
        for answer in answers:
            answer.release()
        return await running

    assert {reply.text for reply in outbound.run(all_at_once)} == {"One two"}


def test_each_protocol_lists_its_models(model):
    def listed(protocol, listing):
        model.listing = listing
        found = outbound.run(lambda: list_models(speaking(protocol, model)))
        return model.received[-1].path, found

    data = {"data": [{"id": "b", "max_model_len": 9000}, {"id": "a"}]}
    both = [Listed("a"), Listed("b", 9000)]
    assert listed("openai", data) == listed("openai_responses", data["data"]) == ("/models", both)
    assert listed("ollama", data) == listed("anthropic", data) == ("/v1/models", both)
    assert listed("azure", data) == ("/openai/v1/models", both)
    chat = {
        "name": "models/b",
        "inputTokenLimit": 9000,
        "supportedGenerationMethods": ["generateContent"],
    }
    assert listed("gemini", {"models": [chat, {"name": "models/embedder"}]})[1] == both[1:]
    amazon = {
        "modelSummaries": [{"modelId": "a"}],
        "inferenceProfileSummaries": [{"inferenceProfileId": "eu.a"}],
    }
    assert listed("bedrock", amazon)[1] == [Listed("a"), Listed("eu.a")]
