// Seals, marks and mentions: what is shown as checked, and what stays text.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { type Citation, checkSeal, citationsOf, type Message, replaceMarks } from "@koinon/sdk";
import fc from "fast-check";
import type { VNode } from "preact";
import { withMentions } from "../src/files/mentions.ts";
import { parser } from "../src/markdown/parser.ts";
import { withBadges } from "../src/sources/marks.tsx";

function sealed(text: string, arrived = text, state = "completed", changes = {}) {
  const sha256 = createHash("sha256").update(text).digest("hex");
  const fragments = Math.ceil([...text].length / 128);
  const seal = { type: "seal", policy: "verified-unicode-v1", fragment_size: 128, fragments, sha256, ...changes };
  return { state, parts: [seal, { type: "text", text: arrived, plain: true }] } as unknown as Message;
}

test("a seal holds for its own text, and for no other", () => {
  const texts = fc.string({ unit: "binary", minLength: 1, maxLength: 400, size: "max" });
  const holds = fc.property(texts, fc.nat(), (text, place) => {
    const points = [...text];
    const at = place % points.length;
    assert.equal(checkSeal(sealed(text)), "intact");
    assert.equal(checkSeal(sealed(text, points.with(at, points[at] === "a" ? "b" : "a").join(""))), "broken");
    assert.equal(checkSeal(sealed(text, points.slice(0, at).join(""), "running")), "arriving");
    assert.equal(checkSeal(sealed(text, points.slice(0, at).join(""), "cancelled")), "broken");
  });
  fc.assert(holds, { seed: 1, numRuns: 200 });
  // Every way that the hash's padding can fall.
  for (let length = 0; length < 200; length++) assert.equal(checkSeal(sealed("x".repeat(length))), "intact");
  assert.equal(checkSeal(sealed("Yes", "Yes", "completed", { fragments: 2 })), "broken");
  assert.equal(checkSeal(sealed("Yes", "Yes", "completed", { policy: "verified-unicode-v2" })), "unknown");
  assert.equal(checkSeal({ state: "completed", parts: [] }), "unsealed");
});

const cited = (text: string) =>
  ({
    parts: [
      { type: "text", text },
      { type: "citation", number: 1, status: "checked" },
      { type: "citation", number: 2, status: "unsupported" },
    ],
  }) as Message;

/** With each badge as <n>, and what is underlined in braces. */
function shown(text: string): string {
  const badge = ({ number }: Citation) => `<${number}>`;
  return withBadges(parser.parse(text, {}), citationsOf(cited(text)), badge)
    .flatMap((token) => token.children ?? token)
    .map(({ type, content, meta }) => {
      const view = meta?.view as VNode<{ children: string | string[] }>;
      if (type !== "drawn") return type === "link_close" ? "|" : content;
      const { children } = view.props;
      // A badge comes in one piece with the word before it and the punctuation after.
      return Array.isArray(children) ? children.join("") : `{${children}}`;
    })
    .join("")
    .replaceAll("}{", "")
    .replaceAll("{}", "");
}

test("only a mark with a citation is a badge, and an unsupported one takes its own sentence", () => {
  assert.equal(shown("True ⟦1⟧. Made up ⟦7⟧, `code ⟦1⟧`"), "True <1>. Made up ⟦7⟧, code ⟦1⟧");
  assert.equal(shown("```\n⟦1⟧\n```"), "⟦1⟧\n");
  assert.equal(shown("True ⟦1⟧. It is **3.5 m** long. ⟦2⟧ More."), "True <1>. {It is 3.5 m long. }<2> More.");
  assert.equal(shown("One. **Two** is “so.”⟦2⟧"), "One. {Two is “so.”}<2>");
  assert.equal(shown("一。二⟦2⟧"), "一。{二}<2>");
  assert.equal(shown("[a ⟦1⟧ link](https://example.com)"), "a  link|<1>");
  const copied = replaceMarks(cited("A ⟦1⟧ `⟦1⟧` ⟦7⟧\n\n```\n⟦2⟧\n```\nB ⟦2⟧"), ({ number }) => `[${number}]`);
  assert.equal(copied, "A [1] `⟦1⟧` ⟦7⟧\n\n```\n⟦2⟧\n```\nB [2]");
});

test("a mention links in prose, and is text in code", () => {
  const [plan, longer] = [{ name: "plan (1).md" }, { name: "plan (1).md.txt" }];
  const split = (text: string) => withMentions(text, [plan, longer]).filter(Boolean);
  assert.deepEqual(split("See @plan (1).md, and @plan (1).md.txt."), ["See ", plan, ", and ", longer, "."]);
  assert.deepEqual(split("```\n@plan (1).md\n```\n@plan (1).md"), ["```\n@plan (1).md\n```\n", plan]);
  for (const text of ["`@plan (1).md`", "~~~\n\n@plan (1).md", "me@plan (1).md", "@plan (1).mdx"]) {
    assert.deepEqual(split(text), [text]);
  }
});
