// A websocket that delivers each thread's events once and in order, across dropped and dead connections.

import { KoinonError } from "./errors.ts";
import { backoff, type ClientOptions } from "./transport.ts";
import type { ControlEvent, ThreadEvent } from "./types.ts";

/** Two are final: `ended` when the credential is no longer good, and `refused` when this origin may not connect. */
export type SocketStatus = "open" | "reconnecting" | "ended" | "refused";

export interface Listener {
  events(events: ThreadEvent[]): void;
  /** The cursor is too old. The subscription is over: fetch the messages again. */
  resync(): void;
  /** The thread is gone, or is not this person's. The subscription is over. */
  error(error: KoinonError): void;
}

interface Subscription {
  cursor: number;
  confirmed: boolean;
  listener: Listener;
}

const FINAL: Record<number, SocketStatus> = { 4401: "ended", 4403: "refused" };
const QUIET_MS = 10_000;
const REPLY_MS = 5_000;

export class ChatSocket {
  private readonly subscriptions = new Map<string, Subscription>();
  private socket?: WebSocket;
  private timer?: ReturnType<typeof setTimeout>;
  private failures = 0;
  private heard = false;
  private closed = false;

  constructor(
    private readonly url: string,
    private readonly options: Pick<ClientOptions, "token" | "WebSocket">,
    private readonly onStatus: (status: SocketStatus) => void,
  ) {
    this.open();
  }

  /** Follows a thread from a cursor, in place of any earlier listener to it. Returns the function that stops. */
  subscribe(threadId: string, cursor: number, listener: Listener): () => void {
    const subscription = { cursor, confirmed: false, listener };
    if (this.subscriptions.has(threadId)) this.unsubscribe(threadId);
    this.subscriptions.set(threadId, subscription);
    this.request(threadId, subscription);
    return () => {
      if (this.subscriptions.get(threadId) === subscription) this.unsubscribe(threadId);
    };
  }

  /** Tests the connection now. Call it when the network returns or the device wakes. */
  wake(): void {
    if (this.closed) return;
    if (!this.socket) this.open();
    else if (this.heard) this.ping();
  }

  close(): void {
    this.closed = true;
    this.drop();
  }

  private open(): void {
    const socket = new (this.options.WebSocket ?? WebSocket)(this.url);
    this.socket = socket;
    this.after(QUIET_MS, () => this.reconnect());
    socket.onopen = () => {
      if (this.options.token) this.send({ type: "auth", token: this.options.token });
      for (const [threadId, subscription] of this.subscriptions) this.request(threadId, subscription);
      this.ping();
    };
    socket.onmessage = ({ data }) => {
      this.after(QUIET_MS, () => this.ping());
      const frame: (ThreadEvent | ControlEvent)[] = JSON.parse(data);
      if (!this.heard && frame.some(({ type }) => type !== "error")) {
        this.heard = true;
        this.failures = 0;
        this.onStatus("open");
      }
      this.receive(frame);
    };
    // A close always follows an error, but `ws` throws an error that nobody listens to.
    socket.onerror = () => {};
    socket.onclose = ({ code }) => {
      const status = FINAL[code];
      if (!status) return this.reconnect();
      this.close();
      this.onStatus(status);
    };
  }

  private receive(frame: (ThreadEvent | ControlEvent)[]): void {
    const batches = new Map<Subscription, ThreadEvent[]>();
    const endings: (() => void)[] = [];
    for (const event of frame) {
      const threadId = ("thread_id" in event && event.thread_id) || "";
      const subscription = this.subscriptions.get(threadId);
      if (!subscription) continue;
      if ("seq" in event) {
        if (event.seq === subscription.cursor + 1) {
          subscription.cursor = event.seq;
          if (!batches.get(subscription)?.push(event)) batches.set(subscription, [event]);
        } else if (event.seq > subscription.cursor && subscription.confirmed) {
          this.send({ type: "unsubscribe", thread_id: threadId });
          this.request(threadId, subscription);
        }
      } else if (event.type === "subscribed") {
        subscription.confirmed = true;
      } else if (event.type === "resync") {
        this.unsubscribe(threadId);
        endings.push(() => subscription.listener.resync());
      } else if (event.type === "error") {
        this.unsubscribe(threadId);
        endings.push(() => subscription.listener.error(new KoinonError(event.code, event.detail)));
      }
    }
    for (const [{ listener }, events] of batches) listener.events(events);
    for (const ending of endings) ending();
  }

  private request(threadId: string, subscription: Subscription): void {
    subscription.confirmed = false;
    this.send({ type: "subscribe", thread_id: threadId, after: subscription.cursor });
  }

  private unsubscribe(threadId: string): void {
    this.subscriptions.delete(threadId);
    this.send({ type: "unsubscribe", thread_id: threadId });
  }

  /** A connection can die with no close, as when a laptop changes network. Only silence reveals it. */
  private ping(): void {
    this.send({ type: "ping" });
    this.after(REPLY_MS, () => this.reconnect());
  }

  private reconnect(): void {
    this.drop();
    this.after(backoff(this.failures++), () => this.open());
    this.onStatus("reconnecting");
  }

  private drop(): void {
    clearTimeout(this.timer);
    if (this.socket) Object.assign(this.socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.socket = undefined;
    this.heard = false;
  }

  private send(frame: object): void {
    if (this.socket && this.socket.readyState === this.socket.OPEN) this.socket.send(JSON.stringify(frame));
  }

  private after(ms: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, ms);
  }
}
