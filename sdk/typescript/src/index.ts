// Koinon's client for Node and the browser.

export { applyToBranch, type Branch } from "./branch.ts";
export { Koinon } from "./client.ts";
export { KoinonError } from "./errors.ts";
export { applyEvent, isActive, textOf } from "./messages.ts";
export type { ChatSocket, SocketStatus } from "./socket.ts";
export { type ClientOptions, newRequestId, type Space } from "./transport.ts";
export type * from "./types.ts";
export { ThreadWatch } from "./watch.ts";
