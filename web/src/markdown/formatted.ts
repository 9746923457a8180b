// A reply as plain HTML for the clipboard, which documents and spreadsheets both understand.

import { parser } from "./parser.ts";

const { rules } = parser.renderer;
rules.table_open = () => '<table border="1" cellpadding="4" cellspacing="0">';
rules.task = (tokens, index) => (tokens[index]?.meta?.done ? "☑ " : "☐ ");
rules.maths = (tokens, index) => `<code>${parser.utils.escapeHtml(tokens[index]?.content ?? "")}</code>`;

export function formatted(markdown: string): { html: string; text: string } {
  const tokens = parser.parse(markdown, {});
  // A style attribute would break the page's Content-Security-Policy when the browser reads the clipboard's HTML.
  for (const token of tokens) {
    const alignment = String(token.attrGet("style") ?? "").split(":")[1];
    if (alignment) token.attrs = [["align", alignment]];
  }
  return { html: parser.renderer.render(tokens, parser.options, {}), text: plainText(markdown) };
}

/** The words without their markup. Cells are separated by tabs, as a spreadsheet expects. */
export function plainText(markdown: string): string {
  const pieces = parser.parse(markdown, {}).map((token, index, tokens) => {
    if (token.children) return token.children.map((child) => (child.tag === "br" ? "\n" : child.content)).join("");
    if (token.type === "list_item_open") return token.info ? `${token.info}. ` : "• ";
    if (token.type === "td_close" || token.type === "th_close") return tokens[index + 1]?.tag === "tr" ? "\n" : "\t";
    if (token.nesting === 1) return "";
    return token.content + (token.tag === "p" || /^h\d$|math/.test(token.tag) ? "\n" : "") + (token.level ? "" : "\n");
  });
  return pieces.join("").trimEnd();
}
