// Which component shows each kind of evidence. A new kind is one file and one line here.

import type { Evidence } from "@koinon/sdk";
import type { ComponentType } from "preact";
import { lazy } from "../controls/lazy.tsx";
import { PassageView } from "./PassageView.tsx";

export interface ViewerProps<Kind extends Evidence["kind"] = Evidence["kind"]> {
  evidence: Extract<Evidence, { kind: Kind }>;
  /** The passage or cell that was cited. */
  locator?: string;
  quotation?: string;
}

export const VIEWERS: { [Kind in Evidence["kind"]]?: ComponentType<ViewerProps<Kind>> } = {
  passages: PassageView,
  query: lazy<ViewerProps<"query">>(async () => (await import("../results/Result.tsx")).QueryView),
};
