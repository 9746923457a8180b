// A reply as text to copy or to read aloud, with numbered references in place of its badges.

import { type Citation, checkSeal, type Message, replaceMarks } from "@koinon/sdk";
import { plainText } from "../markdown/formatted.ts";
import { _ } from "../translation.ts";
import { sourceOf } from "./Badge.tsx";

const reference = ({ status, number }: Citation) => `[${status === "checked" ? number : _("Unsupported")}]`;
const escaped = (words: string) => words.replace(/\s+/g, " ").replace(/[\\`*_[\]<>|$~&]/g, "\\$&");

export const isSealed = ({ parts }: Message) => parts.some((part) => part.type === "seal");

export function spoken(message: Message): string {
  return isSealed(message) ? withReferences(message) : plainText(replaceMarks(message, reference));
}

/** A verified answer names its sources itself, and gives no text unless its seal holds. */
export function withReferences(message: Message): string {
  if (isSealed(message)) return checkSeal(message) === "intact" ? replaceMarks(message, reference) : "";
  const listed = new Set<string>();
  const text = replaceMarks(message, (citation) => {
    const { status, source, page, quotation, is_value } = citation;
    const words = sourceOf(source, page) + (quotation && !is_value ? `: “${quotation}”` : "");
    if (status === "checked") listed.add(`- ${reference(citation)} ${escaped(words)}`);
    return reference(citation);
  });
  return listed.size ? `${text}\n\n**${_("Sources")}**\n\n${[...listed].join("\n")}` : text;
}
