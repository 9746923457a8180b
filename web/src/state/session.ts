// One person's chat in one organisation: the state that every part of the page shares.

import {
  type ChatOptions,
  type ChatSocket,
  Koinon,
  KoinonError,
  type Me,
  type Question,
  type SocketStatus,
  type Space,
} from "@koinon/sdk";
import { batch, computed, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { _, activate } from "../translation.ts";
import { Conversation } from "./conversation.ts";
import { Drafts } from "./drafts.ts";
import { type Letter, Outbox } from "./outbox.ts";
import { keyOf, type Route, Router } from "./route.ts";
import { remembered, Store } from "./storage.ts";
import { Threads } from "./threads.ts";

export interface Settings {
  baseUrl: string;
  csrfToken?: string;
  tenantId: string;
  isPage: boolean;
}

export type Theme = "system" | "light" | "dark";

export class Session {
  readonly client: Koinon;
  readonly space: Space;
  readonly socket: ChatSocket;
  readonly router: Router;
  readonly threads: Threads;
  /** Both are the person's own, so they exist once `me` has loaded. Nothing that uses them is drawn before. */
  drafts!: Drafts;
  outbox!: Outbox;

  readonly me = signal<Me | null>(null);
  readonly options = signal<ChatOptions | null>(null);
  readonly conversation = signal<Conversation | null>(null);
  readonly connection = signal<SocketStatus>("open");
  readonly startFailure = signal<string | null>(null);
  /** Why the last message written in a view was refused. */
  readonly refusal = signal<{ key: string; detail: string } | null>(null);
  readonly toast = signal<{ text: string; isError?: boolean } | null>(null);
  readonly preferences = {
    theme: remembered<Theme>("theme", "system"),
    showsSidebar: remembered("sidebar", true),
    showsSystemMessages: remembered("system-messages", true),
  };
  private readonly closing = new AbortController();

  readonly tenant = computed(() => this.me.value?.tenants.find(({ id }) => id === this.settings.tenantId));
  readonly thread = computed(() => this.threads.get(this.router.route.value.thread));

  /** Who a message written in this view goes to. It is unknown for a named agent until that agent replies. */
  readonly recipient = computed(() => {
    const route = this.router.route.value;
    const thread = this.thread.value;
    const wanted = route.thread ? thread?.experience_id : route.experience;
    const experience = this.options.value?.experiences.find(({ id, slug }) => id === wanted || slug === wanted);
    const isAgent = Boolean(route.thread ? thread?.agent_id : route.agent);
    const isStandard = !wanted && !isAgent && (!route.thread || Boolean(thread));
    return { experience, isAgent, isStandard, readiness: isStandard ? this.options.value?.standard : experience };
  });

  /** The message that was written in this view and that the thread does not show yet. */
  readonly pending = computed(() => {
    const key = keyOf(this.router.route.value);
    const conversation = this.conversation.value;
    const letter = this.outbox.letters.value.find(({ route }) => keyOf(route) === key) ?? conversation?.accepted.value;
    return letter && letter.after === conversation?.newest.value ? letter : undefined;
  });

  readonly isBusy = computed(() => Boolean(this.pending.value || this.conversation.value?.activeRun.value));

  constructor(readonly settings: Settings) {
    const { signal } = this.closing;
    this.client = new Koinon(settings);
    this.space = settings.tenantId;
    this.threads = new Threads(this.client, this.space);
    this.router = new Router(settings.isPage, signal);
    this.socket = this.client.chat.connect(this.space, (status) => {
      this.connection.value = status;
      if (status === "open") void this.outbox?.flush();
      // A refused handshake gives no reason, but a request does.
      if (status === "reconnecting" && navigator.onLine) this.client.me().catch((error) => this.noteSignOut(error));
    });
    signal.addEventListener(
      "abort",
      this.router.route.subscribe((route) => this.open(route)),
    );
    void this.start();
  }

  may(permission: string): boolean {
    return this.options.value?.permissions.includes(permission) ?? false;
  }

  /** Sends a question, an edit or a regeneration from the open view. */
  ask(question: Omit<Question, "client_request_id">): void {
    const conversation = this.conversation.value;
    batch(() => {
      this.refusal.value = null;
      void this.outbox.post(this.router.route.value, question, conversation?.newest.value);
    });
  }

  stop(): void {
    const runId = this.conversation.value?.activeRun.value;
    if (runId) void this.attempt(this.client.chat.cancel(this.space, runId));
  }

  /** Waits for some work, and tells the person if it fails. Resolves to whether it succeeded. */
  async attempt(work: Promise<unknown>): Promise<boolean> {
    try {
      await work;
      return true;
    } catch (error) {
      this.noteSignOut(error);
      this.toast.value = { text: explain(error), isError: true };
      return false;
    }
  }

  /** Leaves nothing that the person wrote in this browser. */
  forget(): void {
    new Store(`koinon:${this.me.value?.id}:`).clear();
  }

  close(): void {
    this.closing.abort();
    this.conversation.value?.close();
    this.outbox?.close();
    this.socket.close();
  }

  private async start(): Promise<void> {
    try {
      const loading = Promise.all([this.client.chat.options(this.space), this.threads.refresh()]);
      const [me, [options]] = await Promise.all([this.client.me(), loading]);
      await activate(me.language || navigator.language);
      if (me.tenants.length > 1) this.router.tenant = this.settings.tenantId;
      this.options.value = options;
      this.restore(`koinon:${me.id}:${this.settings.tenantId}:`);
      this.me.value = me;
      // Without a time zone the model is told the time in UTC, which is no reason to trouble the person.
      const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
      if (!me.time_zone) this.client.updateMe({ time_zone }).catch(console.warn);
    } catch (error) {
      this.startFailure.value = explain(error);
    }
  }

  private restore(prefix: string): void {
    const { signal } = this.closing;
    this.drafts = new Drafts(new Store(`${prefix}draft:`));
    this.outbox = new Outbox(new Store(`${prefix}outbox:`), {
      deliver: (letter) => this.deliver(letter).catch((error) => Promise.reject(this.noteSignOut(error))),
      refused: ({ route, question }, error) => {
        if (question.text) this.drafts.restore(keyOf(route), question.text);
        this.refusal.value = { key: keyOf(route), detail: explain(error) };
        if (keyOf(route) !== keyOf(this.router.route.value)) this.toast.value = { text: explain(error), isError: true };
        this.refresh();
      },
    });
    void this.outbox.flush();
    const wake = () => {
      if (document.hidden) return;
      this.socket.wake();
      void this.outbox.flush();
      this.refresh();
    };
    addEventListener("online", wake, { signal });
    document.addEventListener("visibilitychange", wake, { signal });
    addEventListener(
      "storage",
      () => {
        this.drafts.refresh();
        this.outbox.refresh();
      },
      { signal },
    );
  }

  /** Picks up what an operator or another tab has changed. If that fails, what is on show stays. */
  refresh(): void {
    const options = this.client.chat.options(this.space).then((fresh) => {
      this.options.value = fresh;
    });
    Promise.all([options, this.threads.refresh()]).catch((error) => this.noteSignOut(error));
  }

  private open({ thread }: Route): void {
    if (this.conversation.peek()?.id === thread) return;
    this.follow(thread ? new Conversation(this, thread, false) : null);
    // If this fails, so do the messages, and the conversation says why.
    if (thread && !this.threads.get(thread)) this.threads.fetch(thread).catch(() => {});
  }

  private follow(conversation: Conversation | null): void {
    this.conversation.peek()?.close();
    this.conversation.value = conversation;
  }

  private async deliver(letter: Letter): Promise<void> {
    const { route, question } = letter;
    const threadId = route.thread;
    if (threadId) {
      const run = await this.client.chat.ask(this.space, threadId, question);
      const thread = this.threads.get(threadId);
      if (thread) this.threads.put({ ...thread, updated_at: new Date().toISOString() });
      const conversation = this.conversation.value;
      if (conversation?.id !== threadId) return;
      conversation.accepted.value = letter;
      conversation.through.value = run.message_id;
      return;
    }
    const trial = Boolean(route.agent) && this.may("agents:write");
    const target = { experience_id: route.experience, agent_id: route.agent, trial };
    const thread = await this.client.chat.startThread(this.space, { ...target, question });
    batch(() => {
      this.threads.put(thread);
      if (this.router.route.value.thread) return;
      const conversation = new Conversation(this, thread.id, true);
      conversation.accepted.value = letter;
      this.follow(conversation);
      this.drafts.set(thread.id, this.drafts.get(keyOf(route)));
      this.drafts.set(keyOf(route), "");
      this.router.go({ thread: thread.id });
    });
  }

  private noteSignOut<T>(error: T): T {
    if (error instanceof KoinonError && error.status === 401) {
      this.socket.close();
      this.connection.value = "ended";
    }
    return error;
  }
}

/** An error in the person's words. The server's own details are already in their language. */
export function explain(error: unknown): string {
  if (!(error instanceof KoinonError)) return String(error);
  if (error.code === "NETWORK") return _("The server cannot be reached. Check your connection and try again.");
  if (!error.code.startsWith("HTTP_")) return error.message;
  return _("The server answered with error %(status)s. Try again in a moment.", { status: error.status });
}

export const SessionContext = createContext<Session>(null as never);
export const useSession = () => useContext(SessionContext);
