// Every string in the page is translated, and the catalogue holds nothing else.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { po } from "gettext-parser";

test("the Spanish catalogue matches the source, placeholders included", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((name) => /\.tsx?$/.test(name));
  const source = files.map((name) => readFileSync(`src/${name}`, "utf8")).join("");
  const used = new Set([...source.matchAll(/\b_\(\s*("(?:[^"\\]|\\.)*")/g)].map(([, text]) => JSON.parse(text ?? "")));
  const catalogue = po.parse(readFileSync("../koinon/locale/es/LC_MESSAGES/djangojs.po")).translations[""] ?? {};
  const entries = Object.values(catalogue).filter(({ msgid }) => msgid);

  const missing = [...used].filter((english) => !catalogue[english]?.msgstr[0]);
  const unused = entries.map(({ msgid }) => msgid).filter((english) => !used.has(english));
  assert.deepEqual({ missing, unused }, { missing: [], unused: [] });
  const placeholders = (text = "") => text.match(/%\(\w+\)s/g)?.sort();
  for (const { msgid, msgstr } of entries) assert.deepEqual(placeholders(msgstr[0]), placeholders(msgid), msgid);
});
