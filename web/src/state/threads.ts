// The threads that the page knows of, and the paged list that shows them.

import type { Koinon, Page, Space, Thread } from "@koinon/sdk";
import { computed, signal } from "@preact/signals";

export class Threads {
  private readonly known = signal(new Map<string, Thread>());
  readonly next = signal<string | null>(null);
  readonly isLoaded = signal(false);
  readonly recent = computed(() =>
    [...this.known.value.values()].sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at)),
  );

  constructor(
    private readonly client: Koinon,
    private readonly space: Space,
  ) {}

  get(id: string | undefined): Thread | undefined {
    return id ? this.known.value.get(id) : undefined;
  }

  put(...threads: Thread[]): void {
    this.known.value = new Map([...this.known.value, ...threads.map((thread) => [thread.id, thread] as const)]);
  }

  async refresh(): Promise<void> {
    const page = await this.client.chat.threads(this.space);
    if (this.isLoaded.value) this.put(...page.results);
    else this.add(page);
  }

  async loadMore(): Promise<void> {
    if (this.next.value) this.add(await this.client.page(this.next.value));
  }

  async fetch(id: string): Promise<void> {
    this.put(await this.client.chat.thread(this.space, id));
  }

  async delete(id: string): Promise<void> {
    await this.client.chat.deleteThread(this.space, id);
    this.known.value = new Map([...this.known.value].filter(([known]) => known !== id));
  }

  private add(page: Page<Thread>): void {
    this.put(...page.results);
    this.next.value = page.next;
    this.isLoaded.value = true;
  }
}
