// Reads the marks, such as ⟦1⟧, that tie a reply's text to its citations.

import { textOf } from "./messages.ts";
import type { Citation, Message } from "./types.ts";

/** By number. A mark with no citation of its number is ordinary text. */
export function citationsOf({ parts }: Pick<Message, "parts">): Map<number, Citation> {
  return new Map(parts.flatMap((part) => (part.type === "citation" ? [[part.number, part]] : [])));
}

/** In a verified answer a mark ends a paragraph. Anything like one elsewhere is part of a quotation. */
export const VERIFIED_MARK = /⟦(\d+)⟧(?=\n\n|$)/g;
const MARK_OR_CODE = /⟦(\d+)⟧|(?<!`)(`+|~{3,})(?!`)[\s\S]*?(?<!`)\2(?!`)/g;

/** The message's text with something else in place of each mark. Code stays as it is. */
export function replaceMarks(message: Pick<Message, "parts">, replace: (citation: Citation) => string): string {
  const citations = citationsOf(message);
  if (!citations.size) return textOf(message);
  const isSealed = message.parts.some((part) => part.type === "seal");
  return textOf(message).replace(isSealed ? VERIFIED_MARK : MARK_OR_CODE, (whole, number) => {
    const citation = citations.get(Number(number));
    return citation ? replace(citation) : whole;
  });
}
