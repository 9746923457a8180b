// Which calls only look something up, and so share one folded block.

import type { Part, ToolCall } from "@koinon/sdk";

/** One that waits for the person keeps its own card. */
export const isLookup = (part: Part): part is ToolCall =>
  part.type === "tool_call" && ["knowledge", "sql", "python"].includes(part.kind) && part.status !== "needs_you";
