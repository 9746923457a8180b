// The chat routes, one method each.

import { ChatSocket, type SocketStatus } from "./socket.ts";
import { type Query, type Space, type Transport, tenantPath } from "./transport.ts";
import type { ChatOptions, NewThread, Page, Question, Run, Snapshot, StartedThread, Thread } from "./types.ts";

const thread = (id: string) => `threads/${encodeURIComponent(id)}`;
const run = (id: string) => `runs/${encodeURIComponent(id)}`;

export class Chat {
  constructor(private readonly transport: Transport) {}

  /** What this person may chat with, and who would answer. */
  options(space: Space): Promise<ChatOptions> {
    return this.get(space, "options");
  }

  threads(space: Space): Promise<Page<Thread>> {
    return this.get(space, "threads");
  }

  thread(space: Space, threadId: string): Promise<Thread> {
    return this.get(space, thread(threadId));
  }

  /** With a `question`, a repeat gives the same thread and run. */
  startThread(space: Space, body: NewThread = {}): Promise<StartedThread> {
    return this.send("POST", space, "threads", body, Boolean(body.question));
  }

  deleteThread(space: Space, threadId: string): Promise<void> {
    return this.send("DELETE", space, thread(threadId));
  }

  /** The latest messages on all branches, and the cursor from which events continue them. */
  messages(space: Space, threadId: string, page: { limit?: number } = {}): Promise<Snapshot> {
    return this.get(space, `${thread(threadId)}/messages`, page);
  }

  /** A repeat with the same `client_request_id` gives the same run. */
  ask(space: Space, threadId: string, question: Question): Promise<Run> {
    return this.send("POST", space, `${thread(threadId)}/runs`, question, true);
  }

  run(space: Space, runId: string): Promise<Run> {
    return this.get(space, run(runId));
  }

  cancel(space: Space, runId: string): Promise<Run> {
    return this.send("POST", space, `${run(runId)}/cancel`, {}, true);
  }

  /** Opens a websocket, which serves any number of threads until it is closed. */
  connect(space: Space, onStatus: (status: SocketStatus) => void = () => {}): ChatSocket {
    const url = this.transport.url(tenantPath(space, "chat", {}, "ws"));
    return new ChatSocket(url.href.replace(/^http/, "ws"), this.transport.options, onStatus);
  }

  private get<T>(space: Space, path: string, query?: Query): Promise<T> {
    return this.transport.request("GET", tenantPath(space, `chat/${path}`, query));
  }

  private send<T>(method: string, space: Space, path: string, body?: object, repeatable = false): Promise<T> {
    return this.transport.request(method, tenantPath(space, `chat/${path}`), body, repeatable);
  }
}
