// Turns the marks in a block of Markdown into badges, and underlines each sentence whose mark did not check out.

import type { Citation } from "@koinon/sdk";
import type { Token } from "markdown-it";
import type { ComponentChild } from "preact";

/** Where a sentence starts: after the end of another, provided that words follow. */
const SENTENCE_START = /(?:[.!?]["'”’»)]*\s+|[。！？])(?=[^\p{L}\p{N}]{0,8}[\p{L}\p{N}])/gu;

const like = (token: Token, changes: Partial<Token>): Token => Object.assign(Object.create(token), changes);
const drawn = (token: Token, view: ComponentChild) => like(token, { type: "drawn", meta: { view } });

/** Only text tokens are looked at, so a mark in code stays as it is. */
export function withBadges(
  block: Token[],
  citations: Map<number, Citation>,
  badge: (citation: Citation) => ComponentChild,
): Token[] {
  return block.map((line) => {
    if (!line.children || !line.content.includes("⟦")) return line;
    const children: Token[] = [];
    let afterLink: Token[] | undefined;
    for (const token of line.children) {
      if (token.type !== "text") {
        children.push(token);
        // A button cannot be inside a link.
        if (token.type === "link_close") children.push(...(afterLink ?? []));
        if (token.tag === "a") afterLink = token.nesting > 0 ? [] : undefined;
        continue;
      }
      for (const piece of token.content.split(/(⟦\d+⟧[.,;:!?)]?)/).filter(Boolean)) {
        const [, number, punctuation = ""] = /^⟦(\d+)⟧(.?)$/.exec(piece) ?? [];
        const citation = citations.get(Number(number));
        if (!citation) {
          children.push(like(token, { content: piece }));
          continue;
        }
        if (citation.status !== "checked") underlineSentence(children);
        const word = afterLink ? "" : takeLastWord(children);
        const glued = (
          <span class="glued">
            {word}
            {badge(citation)}
            {punctuation}
          </span>
        );
        (afterLink ?? children).push(drawn(token, glued));
      }
    }
    return like(line, { children });
  });
}

/** So that a badge never starts a line. A long word gives only its end. */
function takeLastWord(tokens: Token[]): string {
  const last = tokens.at(-1);
  if (last?.type !== "text") return "";
  const word = /\S{0,16} ?$/u.exec(last.content)?.[0] ?? "";
  tokens[tokens.length - 1] = like(last, { content: last.content.slice(0, last.content.length - word.length) });
  return word;
}

/** Goes back to the start of the sentence or of the line, or to the badge before. */
function underlineSentence(tokens: Token[]): void {
  let later = "";
  for (let at = tokens.length - 1; at >= 0; at--) {
    const token = tokens[at] as Token;
    if (token.type === "drawn" || token.tag === "br") return;
    const { content } = token;
    if (token.type === "text") {
      const end = [...(content + later).matchAll(SENTENCE_START)].findLast(({ index }) => index < content.length);
      const gap = tokens[at - 1]?.type === "drawn" ? content.length - content.trimStart().length : 0;
      const start = end ? end.index + end[0].length : gap;
      const claim = drawn(token, <span class="unsupported">{content.slice(start)}</span>);
      tokens.splice(at, 1, like(token, { content: content.slice(0, start) }), claim);
      if (end) return;
    }
    later = (content + later).slice(0, 20);
  }
}
