// The routes of a folder's memory. `updateFolder` switches it on and off.

import { type Space, type Transport, tenantPath } from "./transport.ts";
import type { Memory, MemoryLimits, MemoryReceipt, Page } from "./types.ts";

const at = (space: Space, list: string, id: string, rest = "") =>
  tenantPath(space, `chat/${list}/${encodeURIComponent(id)}${rest}`);

export class Memories {
  constructor(private readonly transport: Transport) {}

  limits(space: Space): Promise<MemoryLimits> {
    return this.transport.request("GET", tenantPath(space, "chat/memory-settings"));
  }

  /** Latest first. */
  inFolder(space: Space, folderId: string): Promise<Page<Memory>> {
    return this.transport.request("GET", at(space, "folders", folderId, "/memories"));
  }

  receipt(space: Space, runId: string): Promise<MemoryReceipt> {
    return this.transport.request("GET", at(space, "runs", runId, "/memory"));
  }

  /** Its thread keeps the messages. */
  forget(space: Space, memoryId: string): Promise<void> {
    return this.transport.request("DELETE", at(space, "memories", memoryId), undefined, true);
  }

  forgetFolder(space: Space, folderId: string): Promise<void> {
    return this.transport.request("DELETE", at(space, "folders", folderId, "/memories"));
  }
}
