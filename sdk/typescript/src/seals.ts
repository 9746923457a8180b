// Checks that a verified answer arrived whole and unchanged.

import { isActive, textOf } from "./messages.ts";
import { sha256 } from "./sha256.ts";
import type { Message } from "./types.ts";

/** Show a sealed answer only when its seal is `intact`. `unknown` is a policy that is newer than this client. */
export type SealState = "unsealed" | "arriving" | "intact" | "broken" | "unknown";

export function checkSeal(message: Pick<Message, "parts" | "state">): SealState {
  const seal = message.parts.find((part) => part.type === "seal");
  if (!seal) return "unsealed";
  if (seal.policy !== "verified-unicode-v1") return "unknown";
  const text = textOf(message);
  const fragments = Math.ceil([...text].length / seal.fragment_size);
  if (fragments === seal.fragments && sha256(text) === seal.sha256) return "intact";
  return isActive(message) ? "arriving" : "broken";
}
