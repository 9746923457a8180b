// The loaded messages of a thread, as a tree whose branches are edits and regenerated replies.

import { applyEvent } from "./messages.ts";
import type { Message, ThreadEvent } from "./types.ts";

export class MessageTree {
  /** Oldest first, so a parent always comes before its children. */
  private readonly messages = new Map<string, Message>();
  private readonly children = new Map<string | null, string[]>();
  private readonly replies = new Map<string, string>();
  newest?: string;

  constructor(messages: Iterable<Message> = []) {
    for (const message of messages) this.add(message);
  }

  get(id: string | null | undefined): Message | undefined {
    return id ? this.messages.get(id) : undefined;
  }

  all(): Message[] {
    return [...this.messages.values()];
  }

  /** Returns the message that changed, unless it is not loaded. */
  apply(event: ThreadEvent): Message | undefined {
    if (event.type === "message_added") return this.add(event.message);
    const id = "message_id" in event ? event.message_id : "run_id" in event ? this.replies.get(event.run_id) : null;
    const message = this.get(id);
    return message && this.add(applyEvent(message, event));
  }

  /** The ids of a message and its alternatives, oldest first. */
  siblings(message: Message): readonly string[] {
    return this.children.get(message.parent_id) ?? [];
  }

  /** The ids on the most recent branch that passes through a message, from the top down. */
  branch(through = this.newest): string[] {
    if (!through || !this.messages.has(through)) return [];
    const below = new Set([through]);
    let leaf = through;
    for (const { id, parent_id } of this.messages.values()) {
      if (parent_id && below.has(parent_id)) {
        below.add(id);
        leaf = id;
      }
    }
    const path = [];
    for (let message = this.get(leaf); message; message = this.get(message.parent_id)) path.push(message.id);
    return path.reverse();
  }

  private add(message: Message): Message {
    if (!this.messages.has(message.id)) {
      this.children.set(message.parent_id, [...this.siblings(message), message.id]);
      if (message.run_id) this.replies.set(message.run_id, message.id);
      this.newest = message.id;
    }
    this.messages.set(message.id, message);
    return message;
  }
}
