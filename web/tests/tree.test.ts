// The message tree and the events that change it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { type Message, MessageTree, type ThreadEvent, textOf } from "@koinon/sdk";
import fc from "fast-check";

function message(id: string, parent_id: string | null = null): Message {
  const nothing = { error: null, answerer: null };
  return {
    id,
    parent_id,
    role: "assistant",
    run_id: `run-${id}`,
    parts: [],
    created_at: "",
    state: "queued",
    ...nothing,
  };
}

const numbered = (events: object[]) => events.map((event, seq) => ({ thread_id: "t", seq, ...event }) as ThreadEvent);

test("a recovered reply ends with its whole text, once", () => {
  const tree = new MessageTree();
  const events = numbered([
    { type: "message_added", message: message("a") },
    { type: "part_set", message_id: "a", part: 0, value: { type: "reasoning", text: "Hm" } },
    { type: "part_set", message_id: "a", part: 1, value: { type: "text", text: "Lost" } },
    { type: "message_reset", message_id: "a", keep: 1 },
    { type: "part_set", message_id: "a", part: 1, value: { type: "text", text: "Hel" } },
    { type: "from_a_newer_server", message_id: "a" },
    { type: "text_delta", message_id: "not-loaded", part: 0, text: "?" },
    { type: "text_delta", message_id: "a", part: 1, text: "lo" },
    { type: "run_state", run_id: "run-a", state: "completed", error: null },
  ]);
  for (const event of events) tree.apply(event);
  assert.deepEqual(
    tree.all().map((reply) => [textOf(reply), reply.state, reply.parts.length]),
    [["Hello", "completed", 2]],
  );
});

test("a branch is an unbroken line through the chosen message, to the newest message below it", () => {
  const property = fc.property(fc.array(fc.nat(), { minLength: 1, maxLength: 30 }), fc.nat(), (picks, choice) => {
    const parents = picks.map((pick, index) => (pick % (index + 1)) - 1);
    const tree = new MessageTree(parents.map((parent, id) => message(`${id}`, parent < 0 ? null : `${parent}`)));
    const line = (id: number): number[] => (id < 0 ? [] : [...line(parents[id] ?? -1), id]);
    const chosen = choice % picks.length;
    const leaf = parents.findLastIndex((_parent, id) => line(id).includes(chosen));
    assert.deepEqual(tree.branch(`${chosen}`), line(leaf).map(String));
    assert.deepEqual(
      tree.siblings(tree.get(`${chosen}`) as Message),
      parents.flatMap((parent, id) => (parent === parents[chosen] ? `${id}` : [])),
    );
  });
  fc.assert(property, { seed: 1 });
});
