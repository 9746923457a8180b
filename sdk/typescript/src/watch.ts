// Keeps one thread's messages current: a snapshot, then the events that follow it.

import type { Koinon } from "./client.ts";
import type { KoinonError } from "./errors.ts";
import type { ChatSocket } from "./socket.ts";
import { backoff, type Space } from "./transport.ts";
import { MessageTree } from "./tree.ts";
import type { Message, Snapshot } from "./types.ts";

export interface WatchOptions {
  client: Koinon;
  socket: ChatSocket;
  space: Space;
  threadId: string;
  /** A thread that was just started has no history to fetch. */
  isNew?: boolean;
  /** Gets the messages that were added or changed, which `tree` already holds. */
  onChange(messages: Message[]): void;
  /** The thread cannot be followed any further. */
  onError(error: KoinonError): void;
}

/** Enough to fill a screen, so that a long thread opens as fast as a short one. */
const FIRST_PAGE = 20;

export class ThreadWatch {
  tree = new MessageTree();
  private older: string | null = null;
  private loading?: Promise<void>;
  private unsubscribe?: () => void;
  private timer?: ReturnType<typeof setTimeout>;
  private closed = false;

  constructor(private readonly options: WatchOptions) {
    if (options.isNew) this.follow(0);
    else void this.load();
  }

  get hasOlder(): boolean {
    return this.older !== null;
  }

  /** Adds the page before the oldest loaded message. */
  loadOlder(limit = 40): Promise<void> {
    this.loading ??= this.fetchOlder(limit).finally(() => {
      this.loading = undefined;
    });
    return this.loading;
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    this.unsubscribe?.();
  }

  private async fetchOlder(limit: number): Promise<void> {
    const { older, tree } = this;
    if (!older) return;
    const link = new URL(older);
    link.searchParams.set("limit", String(limit));
    const page = await this.options.client.page<Message>(link.href);
    if (this.closed || tree !== this.tree) return;
    this.tree = new MessageTree([...page.results, ...tree.all()]);
    this.older = page.next;
    this.options.onChange(this.tree.all());
  }

  private async load(attempt = 0): Promise<void> {
    const { client, space, threadId, onChange, onError } = this.options;
    let snapshot: Snapshot;
    try {
      snapshot = await client.chat.messages(space, threadId, { limit: FIRST_PAGE });
    } catch (error) {
      if (this.closed) return;
      if (!(error as KoinonError).isTemporary) return onError(error as KoinonError);
      this.timer = setTimeout(() => this.load(attempt + 1), backoff(attempt));
      return;
    }
    if (this.closed) return;
    this.tree = new MessageTree(snapshot.results);
    this.older = snapshot.next;
    this.follow(snapshot.cursor);
    onChange(snapshot.results);
  }

  private follow(cursor: number): void {
    const { socket, threadId, onChange, onError } = this.options;
    this.unsubscribe = socket.subscribe(threadId, cursor, {
      events: (events) => {
        const changed = events.flatMap((event) => this.tree.apply(event) ?? []);
        onChange([...new Map(changed.map((message) => [message.id, message])).values()]);
      },
      resync: () => void this.load(),
      error: onError,
    });
  }
}
