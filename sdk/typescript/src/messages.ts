// Reads a message, and applies an event to one.

import type { Message, ThreadEvent } from "./types.ts";

/** True until the reply has completed, failed or been cancelled. */
export function isActive({ state }: Pick<Message, "state">): boolean {
  return state === "queued" || state === "running" || state === "waiting";
}

/** The message's Markdown, without reasoning or status lines. */
export function textOf({ parts }: Pick<Message, "parts">): string {
  return parts.flatMap((part) => (part.type === "text" && part.text ? [part.text] : [])).join("\n\n");
}

/** The message after the event. Parts that did not change keep their identity, so a view can skip them. */
export function applyEvent<M extends Message>(message: M, event: ThreadEvent): M {
  switch (event.type) {
    case "run_state":
      return { ...message, state: event.state, error: event.error ?? null };
    case "part_set":
      return { ...message, parts: message.parts.toSpliced(event.part, 1, event.value) };
    case "text_delta": {
      const part = message.parts[event.part];
      if (!part || !("text" in part)) return message;
      return { ...message, parts: message.parts.with(event.part, { ...part, text: part.text + event.text }) };
    }
    case "message_reset":
      return { ...message, parts: message.parts.slice(0, event.keep) };
    default:
      return message;
  }
}
