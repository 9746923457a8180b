// Keeps one branch of a thread current: a page of messages, then the events that follow it.

import { applyToBranch, type Branch } from "./branch.ts";
import type { Koinon } from "./client.ts";
import type { KoinonError } from "./errors.ts";
import type { ChatSocket } from "./socket.ts";
import { backoff, type Space } from "./transport.ts";
import type { BranchMessage, BranchPage } from "./types.ts";

export interface WatchOptions {
  client: Koinon;
  socket: ChatSocket;
  space: Space;
  threadId: string;
  /** A thread that was just started has no history to fetch. */
  isNew?: boolean;
  /** A message to start at. The default is the end of the latest branch. */
  through?: string;
  onChange(branch: Branch): void;
  /** The thread cannot be followed any further. */
  onError(error: KoinonError): void;
}

/** Enough to fill a screen, so that a long thread opens as fast as a short one. */
const FIRST_PAGE = 20;
const LATER_PAGES = 40;
const LARGEST_PAGE = 200;

export class ThreadWatch {
  branch: Branch = [];
  /** Links to the pages above and below what is loaded. */
  older: string | null = null;
  newer: string | null = null;
  /** Rises at each move, so that a slow reply to an earlier one is dropped. */
  private turn = 0;
  private unsubscribe?: () => void;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly options: WatchOptions) {
    if (options.isNew) this.follow(0);
    else void this.load(options.through);
  }

  /** Moves to the newest branch through a message, or to the latest branch of all. */
  async show(through?: string): Promise<void> {
    const { client, space, threadId } = this.options;
    const turn = ++this.turn;
    const page = await client.chat.branch(space, threadId, { through, limit: FIRST_PAGE });
    if (turn === this.turn) this.join(page);
  }

  async loadOlder(): Promise<void> {
    const { older } = this;
    if (!older) return;
    const page = await this.page(older, LATER_PAGES);
    if (older !== this.older) return;
    this.older = page.next;
    this.change([...page.results, ...this.branch]);
  }

  async loadNewer(limit = LATER_PAGES): Promise<void> {
    const { newer } = this;
    if (!newer) return;
    const page = await this.page(newer, limit);
    if (newer === this.newer) this.join(page);
  }

  /** Moves to the end of this branch, leaving behind what lies between. */
  async showEnd(): Promise<void> {
    const turn = ++this.turn;
    let last: string | undefined;
    for (let link = this.newer; link; ) {
      const page = await this.page(link, LARGEST_PAGE);
      last = page.results.at(-1)?.id ?? last;
      link = page.newer;
    }
    if (last && turn === this.turn) await this.show(last);
  }

  /** Records something that no event reports, such as a rating. */
  amend(id: string, changes: Partial<BranchMessage>): void {
    this.change(this.branch.map((message) => (message.id === id ? { ...message, ...changes } : message)));
  }

  close(): void {
    this.turn++;
    this.older = this.newer = null;
    clearTimeout(this.timer);
    this.unsubscribe?.();
  }

  private page(link: string, limit: number): Promise<BranchPage> {
    const url = new URL(link);
    url.searchParams.set("limit", String(limit));
    return this.options.client.page(url.href);
  }

  /** What is loaded above the page stays, so that the reader keeps their place. */
  private join(page: BranchPage): void {
    const above = this.branch.findIndex(({ id }) => id === page.results[0]?.parent_id);
    if (above < 0) this.older = page.next;
    this.newer = page.newer;
    this.follow(page.cursor);
    this.change([...this.branch.slice(0, above + 1), ...page.results]);
  }

  /** Like `show`, but it waits for a server that is away. */
  private async load(through?: string, attempt = 0): Promise<void> {
    const turn = this.turn + 1;
    try {
      await this.show(through);
    } catch (error) {
      if (turn !== this.turn) return;
      if (!(error as KoinonError).isTemporary) return this.options.onError(error as KoinonError);
      this.timer = setTimeout(() => this.load(through, attempt + 1), backoff(attempt));
    }
  }

  private follow(cursor: number): void {
    const { socket, threadId, onError } = this.options;
    clearTimeout(this.timer);
    this.unsubscribe = socket.subscribe(threadId, cursor, {
      events: (events) => {
        let { branch } = this;
        for (const event of events) {
          const before = branch;
          branch = applyToBranch(branch, event, !this.newer);
          if (event.type === "message_added" && branch !== before) this.newer = null;
        }
        this.change(branch);
      },
      resync: () => void this.load(this.branch.at(-1)?.id),
      error: onError,
    });
  }

  private change(branch: Branch): void {
    this.branch = branch;
    this.options.onChange(branch);
  }
}
