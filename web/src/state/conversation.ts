// The open thread as signals, one for each message, so that a token redraws one message and nothing else.

import { isActive, type KoinonError, type Message, ThreadWatch } from "@koinon/sdk";
import { batch, computed, type Signal, signal } from "@preact/signals";
import type { Letter } from "./outbox.ts";
import type { Session } from "./session.ts";

export class Conversation {
  readonly isLoaded;
  readonly failure = signal<KoinonError | null>(null);
  readonly hasOlder = signal(false);
  readonly newest = signal<string | undefined>(undefined);
  /** The run that is being answered, on whichever branch. */
  readonly activeRun = signal<string | null>(null);
  /** The last reply that ended while the thread was open. */
  readonly justEnded = signal<Message | null>(null);
  /** A message that the server has taken, shown until its event arrives. */
  readonly accepted = signal<Letter | null>(null);
  /** The branch on show passes through this message. With none, it is the most recent branch. */
  readonly through = signal<string | undefined>(undefined);
  /** Rises when messages are added. */
  private readonly shape = signal(0);
  private readonly messages = new Map<string, Signal<Message>>();
  private readonly watch: ThreadWatch;
  private isClosed = false;

  readonly branch = computed(() => {
    this.shape.value;
    const { tree } = this.watch;
    return tree.branch(tree.get(this.through.value)?.id);
  });

  constructor(
    { client, socket, space }: Session,
    readonly id: string,
    isNew: boolean,
  ) {
    this.isLoaded = signal(isNew);
    this.watch = new ThreadWatch({
      client,
      socket,
      space,
      threadId: id,
      isNew,
      onChange: (messages) => batch(() => this.take(messages)),
      onError: (error) => {
        this.failure.value = error;
      },
    });
  }

  /** How many messages are loaded, on all branches. */
  get loaded(): number {
    this.shape.value;
    return this.messages.size;
  }

  message(id: string | null | undefined): Message | undefined {
    return id ? this.messages.get(id)?.value : undefined;
  }

  siblings(message: Message): readonly string[] {
    this.shape.value;
    return this.watch.tree.siblings(message);
  }

  loadOlder(): Promise<void> {
    return this.watch.loadOlder();
  }

  /** Shows the branch that holds a message, however far back it is. */
  async reveal(id: string): Promise<void> {
    while (!this.watch.tree.get(id) && this.watch.hasOlder && !this.isClosed) await this.watch.loadOlder(200);
    this.through.value = id;
  }

  close(): void {
    this.isClosed = true;
    this.watch.close();
  }

  private take(messages: Message[]): void {
    let grew = false;
    for (const message of messages) {
      const known = this.messages.get(message.id);
      if (known && isActive(known.peek()) && !isActive(message)) this.justEnded.value = message;
      if (known) known.value = message;
      else this.messages.set(message.id, signal(message));
      grew ||= !known;
    }
    const { tree, hasOlder } = this.watch;
    if (grew || hasOlder !== this.hasOlder.peek()) this.shape.value++;
    const newest = tree.get(tree.newest);
    this.newest.value = newest?.id;
    this.activeRun.value = newest && isActive(newest) ? newest.run_id : null;
    this.hasOlder.value = hasOlder;
    this.isLoaded.value = true;
  }
}
