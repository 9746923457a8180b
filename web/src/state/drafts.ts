// What the person has typed and not sent, kept across reloads.

import { type Signal, signal } from "@preact/signals";
import type { Store } from "./storage.ts";

export class Drafts {
  private readonly open = new Map<string, Signal<string>>();

  constructor(private readonly store: Store<string>) {}

  get(key: string): string {
    return this.signal(key).value;
  }

  set(key: string, text: string): void {
    this.signal(key).value = text;
    this.store.set(key, text || undefined);
  }

  /** Gives back a message that was refused, ahead of whatever has been typed since. */
  restore(key: string, text: string): void {
    this.set(key, [text, this.get(key)].filter(Boolean).join("\n\n"));
  }

  /** Takes what another tab has saved. */
  refresh(): void {
    for (const [key, draft] of this.open) draft.value = this.store.get(key) ?? "";
  }

  private signal(key: string): Signal<string> {
    const draft = this.open.get(key) ?? signal(this.store.get(key) ?? "");
    this.open.set(key, draft);
    return draft;
  }
}
