// The items on show, kept current while any of them is being read.

import type { Item, ItemChange, Page } from "@koinon/sdk";
import { batch, computed, signal } from "@preact/signals";
import { byName } from "../sources/nesting.ts";
import type { Shelves } from "./shelves.ts";

const PAGE = 200;
const POLL_MS = 1000;
/** How many items beyond the loaded pages are asked about at a time. */
const STRAYS = 8;

export const isUnfinished = ({ state }: Item) => state === "queued" || state === "reading";

export class Listing {
  readonly isLoaded = signal(false);
  readonly failure = signal<unknown>(null);
  readonly next = signal<string | null>(null);
  readonly selected = signal<string[]>([]);
  private readonly known = signal(new Map<string, Item>());
  private pages = 1;
  /** Rises at each change made here, so that a slower reply cannot undo it. */
  private turn = 0;
  private view = 0;
  private timer?: ReturnType<typeof setTimeout>;

  readonly items = computed(() => [...this.known.value.values()].sort(byName));

  constructor(private readonly shelves: Shelves) {}

  get(id: string): Item | undefined {
    return this.known.value.get(id);
  }

  restart(): void {
    this.pages = 1;
    this.view++;
    this.known.value = new Map();
    this.selected.value = [];
    this.isLoaded.value = false;
    this.next.value = this.failure.value = null;
    this.poll();
  }

  async loadMore(): Promise<void> {
    const link = this.next.value;
    const page = link && (await this.shelves.client.page<Page<Item>>(link));
    if (!page || link !== this.next.value) return;
    this.pages++;
    this.next.value = page.next;
    this.put(page.results);
  }

  /** Takes items as the server has just described them. Those of another collection leave the list. */
  put(items: Item[], gone: Item[] = []): void {
    const open = this.shelves.openId.value;
    const known = new Map(this.known.value);
    for (const item of items) known.set(item.id, item);
    for (const { id } of [...gone, ...items.filter((item) => open && item.collection_id !== open)]) known.delete(id);
    this.turn++;
    this.show(known);
  }

  async change(items: Item[], changes: ItemChange): Promise<void> {
    const { client, space } = this.shelves;
    for (const { id } of items) this.put([await client.library.updateItem(space, id, changes)]);
  }

  async refresh(): Promise<void> {
    const { client, space, openId } = this.shelves;
    const { turn, view } = this;
    const before = this.known.value;
    let page = await client.library.items(space, openId.value, { limit: PAGE });
    const found = [...page.results];
    for (let read = 1; page.next && read < this.pages; read++) {
      page = await client.page<Page<Item>>(page.next);
      found.push(...page.results);
    }
    const known = new Map(found.map((item) => [item.id, item]));
    // What was added here may lie beyond the pages that are loaded.
    const strays = page.next ? [...before.values()].filter(({ id }) => !known.has(id)) : [];
    const asked = strays.filter(isUnfinished).slice(0, STRAYS);
    const fresh = await Promise.all(asked.map(({ id }) => client.library.item(space, id).catch(() => null)));
    for (const item of [...strays.filter((it) => !asked.includes(it)), ...fresh]) if (item) known.set(item.id, item);
    if (view !== this.view) return;
    if (turn !== this.turn) {
      for (const [id, item] of this.known.value) if (item !== before.get(id)) known.set(id, item);
      for (const id of before.keys()) if (!this.known.value.has(id)) known.delete(id);
    }
    batch(() => {
      this.next.value = page.next;
      this.failure.value = null;
      this.isLoaded.value = true;
      this.show(known);
    });
  }

  private show(known: Map<string, Item>): void {
    this.known.value = known;
    this.selected.value = this.selected.value.filter((id) => known.has(id));
    this.watch();
  }

  private watch(): void {
    if (this.items.value.some(isUnfinished)) this.timer ??= setTimeout(() => this.poll(), POLL_MS);
  }

  private poll(): void {
    const { view } = this;
    clearTimeout(this.timer);
    void this.refresh()
      .catch((error) => {
        if (view === this.view) this.failure.value = error;
      })
      .then(() => {
        this.timer = undefined;
        this.watch();
      });
  }
}
