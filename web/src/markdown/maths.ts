// Finds TeX formulas in Markdown, and leaves prices alone.

import type { MarkdownIt, StateBlock, StateInline } from "markdown-it";

// The bounds keep text that is full of unclosed openers linear.
const FORMS = [
  { display: true, pattern: /\$\$([^$`]{1,2000})\$\$/y },
  { display: true, pattern: /\\\[(?!\w+\\\])([^`]{1,2000}?)\\\]/y },
  { display: false, pattern: /\\\(([^`]{1,500}?)\\\)/y },
  // As in Pandoc, the signs hug the formula and touch no word outside it. "$5 and $10" and "$5-$10" fail that.
  { display: false, pattern: /(?<![\w$])\$(?!\s)((?:\\.|[^$`\\\n]){1,500})(?<!\s)\$(?![\w$])/y },
];

export function maths(parser: MarkdownIt): void {
  parser.inline.ruler.before("escape", "maths", inline);
  parser.block.ruler.before("fence", "maths", block, { alt: ["paragraph", "reference", "blockquote", "list"] });
}

function inline(state: StateInline, silent: boolean): boolean {
  const sign = state.src[state.pos];
  if (sign !== "$" && sign !== "\\") return false;
  for (const { display, pattern } of FORMS) {
    pattern.lastIndex = state.pos;
    const match = pattern.exec(state.src);
    if (!match || pattern.lastIndex > state.posMax) continue;
    if (!silent) Object.assign(state.push("maths", "math", 0), { content: match[1], meta: { display } });
    state.pos = pattern.lastIndex;
    return true;
  }
  return false;
}

/** A formula over several lines, some of which could otherwise be read as a list or a heading's underline. */
function block(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const line = (index: number) => state.getLines(index, index + 1, 0, false).trim();
  const opener = state.src.slice((state.bMarks[start] ?? 0) + (state.tShift[start] ?? 0), state.eMarks[start]).trim();
  const closer = opener === "$$" ? "$$" : opener === "\\[" ? "\\]" : "";
  if (!closer || (state.sCount[start] ?? 0) - state.blkIndent >= 4) return false;
  if (silent) return true;
  let next = start + 1;
  let closed = false;
  while (next < end && !closed && !state.isEmpty(next)) closed = line(next++).endsWith(closer);
  const source = state.getLines(start + 1, next, state.blkIndent, false).trim();
  Object.assign(state.push("maths", "math", 0), {
    content: closed ? source.slice(0, -2) : source,
    meta: { display: true, open: !closed },
    map: [start, next],
  });
  state.line = next;
  return true;
}
