// The Markdown dialect, and that parsing it as it arrives gives what parsing it whole does.

import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { formatted } from "../src/markdown/formatted.ts";
import { highlighterFor } from "../src/markdown/highlighter.ts";
import { Painter, type Span } from "../src/markdown/painter.ts";
import { parser } from "../src/markdown/parser.ts";
import { type Block, MarkdownStream } from "../src/markdown/stream.ts";

const whole = (text: string) => new MarkdownStream().update(text, true);
const html = (blocks: Block[]) => parser.renderer.render(blocks.flat(), parser.options, {});
const tokens = (text: string, type: string) =>
  whole(text)
    .flat()
    .flatMap((token) => token.children ?? token)
    .filter((token) => token.type === type);
const contents = (text: string, type: string) => tokens(text, type).map((token) => token.content);

const LINES =
  `|text|more *text* here|# Heading|#no|===|---|- item|  - nested|- [x] done|1. one|2. two|2|> quote|>|    indented
|\`\`\`|\`\`\`\`|\`\`\`py|~~~|  \`\`\`|\ttab|$$|x^2$$|\\[|\\]|$5 and $x$|[a]|<b>`.split(/\n?\|/);
const TABLE = ["| a | b |", "|---|--:|", "|--", "| 1 | 2 |"];

function documents(lines: string[]) {
  const line = fc.tuple(fc.constantFrom(...lines), fc.constantFrom("\n", "\n", "\n\n", "\r\n", ""));
  return fc.array(line, { maxLength: 30, size: "max" }).map((all) => all.flat().join(""));
}

test("at every moment, a streamed text shows what parsing it whole would", () => {
  const property = fc.property(documents([...LINES, ...TABLE]), fc.integer({ min: 1, max: 9 }), (text, step) => {
    const stream = new MarkdownStream();
    for (let end = step; end < text.length + step; end += step) {
      assert.equal(html(stream.update(text.slice(0, end), false)), html(whole(text.slice(0, end))));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
});

test("a link's definition may come after its use", () => {
  const property = fc.property(documents([...LINES, "[a]: https://example.com", '"title"']), (text) => {
    const stream = new MarkdownStream();
    for (let end = 0; end <= text.length; end++) stream.update(text.slice(0, end), false);
    assert.equal(html(stream.update(text, true)), html(whole(text)));
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test("finished blocks are not parsed again, nor is the code in an open fence", () => {
  const text = `${"A paragraph.\n\n- a\n- b\n\n".repeat(200)}\`\`\`py\n${"print(1)\n".repeat(2000)}`;
  const stream = new MarkdownStream();
  const [first] = stream.update(text.slice(0, 40), false);
  for (let end = 44; end < text.length; end += 4) {
    assert.equal(stream.update(text.slice(0, end), false)[0], first);
    assert.ok(stream.parsed < 50);
  }
});

test("a reset to a shorter text starts again", () => {
  const stream = new MarkdownStream();
  stream.update("one\n\ntwo\n\nthree\n\nfour\n", false);
  assert.equal(html(stream.update("five", false)), "<p>five</p>\n");
});

test("prices stay prices beside formulas", () => {
  for (const prices of ["$5 and $10", "$5-$10", "from $5 to $10 or $ 3", "US$5, US$ 6", "$HOME/$USER", "\\$x\\$"]) {
    assert.deepEqual(contents(prices, "maths"), [], prices);
  }
  assert.deepEqual(contents("It costs $5, so $x^2$ is $25 and \\(y_1\\) is `$a$` \\[1\\]", "maths"), ["x^2", "y_1"]);
  assert.deepEqual(contents("So\n$$\na\n=\n- b\n$$\nand $$c$$", "maths"), ["a\n=\n- b\n", "c"]);
});

test("fences follow CommonMark and keep their bytes", () => {
  assert.deepEqual(contents("````md\n```js\nx\n```\n````", "fence"), ["```js\nx\n```\n"]);
  assert.deepEqual(contents("~~~\r\n\ta\r\nb\n\r\n~~~\r\n", "fence"), ["\ta\r\nb\n\r\n"]);
  assert.deepEqual(contents("- item\r\n  ```\r\n  a\r\n  ```", "fence"), ["a\r\n"]);
  assert.deepEqual(contents("```py\nso far", "fence"), ["so far"]);
});

test("markup is text, images are links, and a link runs nothing", () => {
  const { html } = formatted("<img src=x> ![chart](https://example.com/a.png) [x](javascript:alert(1)) README.md");
  assert.equal(
    html,
    '<p>&lt;img src=x&gt; <a href="https://example.com/a.png">chart</a> [x](javascript:alert(1)) README.md</p>\n',
  );
});

test("a copied table pastes as cells", () => {
  const { html, text } = formatted("**Sales**\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n1. one\n2. two");
  assert.equal(text, "Sales\n\na\tb\n1\t2\n\n1. one\n2. two");
  assert.match(html, /<td align="right">2<\/td>/);
});

test("only a known label is highlighted, and colouring changes no byte", async () => {
  assert.equal(await highlighterFor("constructor"), undefined);
  const highlight = await highlighterFor("PY");
  const words = (spans: Span[]): string => spans.map((it) => (typeof it === "string" ? it : words(it.spans))).join("");
  const property = fc.property(documents(["def f():", "\treturn '<b>&amp;'", '"""', "# a", "x = 1"]), (code) => {
    const painter = new Painter();
    const long = code.repeat(4);
    for (let end = 0; end < long.length + 97; end += 97) {
      assert.equal(words(painter.update(long.slice(0, end), highlight).flat()), long.slice(0, end));
    }
  });
  fc.assert(property, { seed: 3, numRuns: 50 });

  const docstring = `"""\n${"if not code\n".repeat(50)}"""`;
  assert.deepEqual(new Painter().update(docstring, highlight), [[{ scope: "hljs-string", spans: [docstring] }]]);
});
