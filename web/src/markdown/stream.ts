// Parses a growing text, and never returns to a block that later text cannot change.

import type { Env, Token } from "markdown-it";
import { parser } from "./parser.ts";

/** The tokens of one top-level block. It keeps its identity once it is finished. */
export type Block = Token[];

export class MarkdownStream {
  /** How many characters the last update had to parse. */
  parsed = 0;
  private text = "";
  private finished: Block[] = [];
  private open: Block[] = [];
  /** Where the open blocks start. */
  private offset = 0;
  private hasReferences = false;

  update(text: string, isComplete: boolean): Block[] {
    // A link's definition may follow its use, so a text that has any is read once more at its end.
    if (!text.startsWith(this.text) || (isComplete && this.hasReferences)) {
      Object.assign(this, { text: "", finished: [], open: [], offset: 0 });
    }
    this.parsed = 0;
    if (text !== this.text && !this.extendFence(text)) this.parse(text);
    this.text = text;
    return [...this.finished, ...this.open];
  }

  /** Code that is still inside its fence needs no parser, however long it grows. */
  private extendFence(text: string): boolean {
    const fence = this.open.length === 1 ? this.open[0]?.[0] : undefined;
    if (fence?.type !== "fence" || !text.startsWith(fence.markup, this.offset)) return false;
    const header = /[^\r\n]*(\r\n?|\n)/y;
    header.lastIndex = this.offset;
    const isInside = header.test(text) && header.lastIndex <= this.text.length;
    if (!isInside || text.includes(fence.markup, header.lastIndex)) return false;
    // Like the parser, it holds back a last line that is only indentation so far.
    const lastLine = text.lastIndexOf("\n") + 1;
    fence.content = text.slice(header.lastIndex, /[^ \t]/.test(text.slice(lastLine)) ? undefined : lastLine);
    this.open = [[fence]];
    return true;
  }

  private parse(text: string): void {
    const source = text.slice(this.offset);
    const endings = [...source.matchAll(/\r\n?|\n/g)];
    const env: Env = {};
    const blocks: Block[] = [];
    for (const token of parser.parse(source, env)) {
      if (token.type === "fence") restoreLineEndings(token, endings);
      if (token.level === 0 && token.nesting >= 0) blocks.push([]);
      blocks.at(-1)?.push(token);
    }
    this.parsed = source.length;
    this.hasReferences ||= Boolean(env.references);

    // Two whole lines settle what a block is (a table needs both), and so end the blocks before it.
    const firstLine = (block?: Block) => block?.[0]?.map?.[0] ?? 0;
    const settled = Math.max(
      blocks.findLastIndex((block) => firstLine(block) + 2 <= endings.length),
      0,
    );
    const boundary = endings[firstLine(blocks[settled]) - 1];
    if (boundary) this.offset += boundary.index + boundary[0].length;
    this.finished = this.finished.concat(blocks.splice(0, settled));
    this.open = blocks;
  }
}

/** The parser turns CRLF into LF, but copied code must be exact. */
function restoreLineEndings(fence: Token, endings: RegExpExecArray[]): void {
  let line = fence.map?.[0] ?? 0;
  fence.content = fence.content.replaceAll("\n", () => endings[++line]?.[0] ?? "");
}
