// A branch, and the events that change it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { applyToBranch, type Branch, type Message, type ThreadEvent, textOf } from "@koinon/sdk";
import fc from "fast-check";

function added(id: string, parent_id: string | null = null) {
  const rest = { parts: [], created_at: "", error: null, answerer: null, language: "en" };
  const message: Message = { id, parent_id, role: "assistant", run_id: `run-${id}`, state: "queued", ...rest };
  return { type: "message_added", message };
}

const after = (events: object[]) => events.reduce<Branch>((branch, it) => applyToBranch(branch, it as ThreadEvent), []);

test("a recovered reply ends with its whole text, once", () => {
  const branch = after([
    added("a"),
    { type: "part_set", message_id: "a", part: 0, value: { type: "reasoning", text: "Hm" } },
    { type: "part_set", message_id: "a", part: 1, value: { type: "text", text: "Lost" } },
    { type: "message_reset", message_id: "a", keep: 1 },
    { type: "part_set", message_id: "a", part: 1, value: { type: "text", text: "Hel" } },
    { type: "from_a_newer_server", message_id: "a" },
    { type: "text_delta", message_id: "on-another-branch", part: 0, text: "?" },
    { type: "text_delta", message_id: "a", part: 1, text: "lo" },
    { type: "run_state", run_id: "run-a", state: "completed", error: null },
  ]);
  assert.deepEqual(
    branch.map((reply) => [textOf(reply), reply.state, reply.parts.length]),
    [["Hello", "completed", 2]],
  );
});

test("however a thread forks, the branch stays an unbroken line on which each message knows its alternatives", () => {
  const property = fc.property(fc.array(fc.nat(), { minLength: 1, maxLength: 30, size: "max" }), (picks) => {
    const parents = picks.map((pick, id) => (pick % (id + 1) ? `${id - (pick % (id + 1))}` : null));
    let branch: Branch = [];
    parents.forEach((parent, id) => {
      const before = branch;
      branch = applyToBranch(branch, added(`${id}`, parent) as ThreadEvent);
      const touches = parent === null || before.some((message) => message.id === parent);
      assert.equal(branch.at(-1)?.id, touches ? `${id}` : before.at(-1)?.id);
      branch.forEach((message, index) => {
        assert.equal(message.parent_id, branch[index - 1]?.id ?? null);
        const siblings = parents.slice(0, id + 1).flatMap((other, at) => (other === message.parent_id ? `${at}` : []));
        assert.deepEqual(message.siblings, siblings);
      });
    });
  });
  fc.assert(property, { seed: 1 });
});
