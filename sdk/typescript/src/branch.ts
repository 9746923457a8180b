// A stretch of one branch of a thread, and how events change it.

import { applyEvent } from "./messages.ts";
import type { BranchMessage, Message, ThreadEvent } from "./types.ts";

/** From the top down. Messages that an event leaves alone keep their identity. */
export type Branch = readonly BranchMessage[];

/** `reachesEnd` is false when newer messages of the branch are not loaded. */
export function applyToBranch(branch: Branch, event: ThreadEvent, reachesEnd = true): Branch {
  if (event.type === "message_added") return add(branch, event.message, reachesEnd);
  const index = branch.findLastIndex(({ id, run_id }) =>
    "message_id" in event ? id === event.message_id : "run_id" in event && run_id === event.run_id,
  );
  const message = branch[index];
  return message ? branch.with(index, applyEvent(message, event)) : branch;
}

/** A new message extends the branch, or forks it and is followed. One that touches it nowhere is ignored. */
function add(branch: Branch, message: Message, reachesEnd: boolean): Branch {
  const fork = branch.findLastIndex(({ parent_id }) => parent_id === message.parent_id);
  const older = branch[fork]?.siblings ?? [];
  const added = { ...message, siblings: [...older, message.id], rating: null };
  if (fork >= 0) return older.includes(message.id) ? branch : [...branch.slice(0, fork), added];
  return reachesEnd && message.parent_id === (branch.at(-1)?.id ?? null) ? [...branch, added] : branch;
}
