"""The same answer in each protocol's own words: a signed thought, some text, and perhaps a call."""

import json
import struct
import zlib

from tests.fixtures.model import calls, event, raw, says

THOUGHT, SIGNATURE, ARGUMENTS = "Let me see.", "c2lnbmVk", {"city": "Oslo"}


def named(payload):
    return f"event: {payload['type']}\n".encode() + event(payload)


def chat(pieces, call=False):
    script = says(pieces, reasoning=THOUGHT)
    return script + calls("weather", **ARGUMENTS) if call else script


def anthropic(pieces, call=False):
    thinking = [
        {"type": "thinking_delta", "thinking": THOUGHT[:3]},
        {"type": "thinking_delta", "thinking": THOUGHT[3:]},
        {"type": "signature_delta", "signature": SIGNATURE},
    ]
    blocks = [
        ({"type": "thinking", "thinking": "", "signature": ""}, thinking),
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": each} for each in pieces]),
    ]
    if call:
        use = {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}}
        blocks.append((use, [{"type": "input_json_delta", "partial_json": json.dumps(ARGUMENTS)}]))
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    usage = {"input_tokens": 10, "output_tokens": 1}
    events = [{"type": "message_start", "message": message | {"usage": usage}}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": it} for it in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    events.append({"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}})
    return raw([*map(named, events), named({"type": "message_stop"})])


def responses(pieces, call=False):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": []}
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    summary = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
    text = {"item_id": "msg_1", "output_index": 1, "content_index": 0, "logprobs": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "content": []}
    events = [
        ("created", {"response": response | {"status": "in_progress"}}),
        ("output_item.added", {"output_index": 0, "item": thought}),
        ("reasoning_summary_text.delta", summary | {"delta": THOUGHT}),
        (
            "output_item.done",
            {"output_index": 0, "item": thought | {"encrypted_content": SIGNATURE}},
        ),
        ("output_item.added", {"output_index": 1, "item": message}),
        *(("output_text.delta", text | {"delta": piece}) for piece in pieces),
        ("output_text.done", text | {"text": "".join(pieces)}),
    ]
    if call:
        item = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "weather"}
        arguments = {"item_id": "fc_1", "output_index": 2, "delta": json.dumps(ARGUMENTS)}
        events.append(("output_item.added", {"output_index": 2, "item": item | {"arguments": ""}}))
        events.append(("function_call_arguments.delta", arguments))
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    events.append(("completed", {"response": response | {"status": "completed", "usage": usage}}))
    return raw([named({"type": f"response.{kind}", **fields}) for kind, fields in events])


def gemini(pieces, call=False):
    parts = [{"text": THOUGHT, "thought": True}, *({"text": piece} for piece in pieces)]
    if call:
        function = {"name": "weather", "args": ARGUMENTS}
        parts.append({"functionCall": function, "thoughtSignature": SIGNATURE})
    events = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    last = {"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": "STOP"}
    return raw([*map(event, events), event({"candidates": [last], "usageMetadata": usage})])


def bedrock(pieces, call=False):
    def frame(kind, payload):
        fields = {
            ":event-type": kind,
            ":message-type": "event",
            ":content-type": "application/json",
        }
        headers = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for name, value in fields.items()
        )
        body = json.dumps(payload).encode()
        prelude = struct.pack(">II", len(headers) + len(body) + 16, len(headers))
        message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
        return message + struct.pack(">I", zlib.crc32(message))

    def delta(index, **delta):
        return frame("contentBlockDelta", {"contentBlockIndex": index, "delta": delta})

    frames = [
        frame("messageStart", {"role": "assistant"}),
        delta(0, reasoningContent={"text": THOUGHT}),
        delta(0, reasoningContent={"signature": SIGNATURE}),
        *(delta(1, text=piece) for piece in pieces),
    ]
    if call:
        start = {"toolUse": {"toolUseId": "tooluse_1", "name": "weather"}}
        frames.append(frame("contentBlockStart", {"contentBlockIndex": 2, "start": start}))
        frames.append(delta(2, toolUse={"input": json.dumps(ARGUMENTS)}))
    frames.append(frame("messageStop", {"stopReason": "tool_use" if call else "end_turn"}))
    usage = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}
    frames.append(frame("metadata", {"usage": usage, "metrics": {"latencyMs": 1}}))
    return raw(frames, content_type="application/vnd.amazon.eventstream")
