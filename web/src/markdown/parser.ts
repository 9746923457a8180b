// The Markdown dialect of answers: CommonMark with tables, task lists and maths, and with no HTML or remote images.

import MarkdownIt, { type StateCore, type StateInline } from "markdown-it";
import { maths } from "./maths.ts";

export const parser = new MarkdownIt({ linkify: true, breaks: true }).use(maths);

// Without this, file names such as README.md and setup.py would become links.
parser.linkify.set({ fuzzyLink: false });
parser.validateLink = (url) => /^(https?:\/\/|mailto:|tel:)/i.test(url.trim());
parser.inline.ruler.push("break", lineBreak);
parser.core.ruler.push("tasks", tasks);
parser.core.ruler.push("images", imagesAsLinks);

/** The one tag that is understood, since a table's cell has no other way to break a line. */
function lineBreak(state: StateInline, silent: boolean): boolean {
  const tag = /^<br ?\/?>/i.exec(state.src.slice(state.pos, Math.min(state.pos + 6, state.posMax)));
  if (!tag) return false;
  if (!silent) state.push("hardbreak", "br", 0);
  state.pos += tag[0].length;
  return true;
}

function tasks({ tokens, Token }: StateCore): void {
  tokens.forEach(({ children, content }, index) => {
    const first = children?.[0];
    const mark = /^\[([ xX])\] /.exec(content);
    if (!mark || first?.type !== "text" || tokens[index - 2]?.type !== "list_item_open") return;
    if (tokens[index - 1]?.type !== "paragraph_open") return;
    first.content = first.content.slice(mark[0].length);
    children?.unshift(Object.assign(new Token("task", "input", 0), { meta: { done: mark[1] !== " " } }));
  });
}

/** Fetching an image would tell its host whatever a model put in the address. */
function imagesAsLinks({ tokens, Token }: StateCore): void {
  for (const block of tokens) {
    let inLink = 0;
    block.children &&= block.children.flatMap((token) => {
      if (token.tag === "a") inLink += token.nesting;
      if (token.type !== "image") return token;
      const href = token.attrGet("src") ?? "";
      const label = Object.assign(new Token("text", "", 0), { content: token.content || href });
      if (inLink) return label;
      const open = Object.assign(new Token("link_open", "a", 1), { attrs: [["href", href]], meta: { image: true } });
      return [open, label, new Token("link_close", "a", -1)];
    });
  }
}
