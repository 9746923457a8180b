// What an item's sheet shows of its contents, by kind. A new kind is one file and one line here.

import type { Item, Koinon, Space } from "@koinon/sdk";
import type { ComponentType } from "preact";
import { lazy } from "../controls/lazy.tsx";

export interface PreviewProps {
  item: Item;
  client: Koinon;
  space: Space;
  /** Call it with the item as the server describes it after a change. */
  onChange(item: Item): void;
}

export const PREVIEWS: Partial<Record<Item["kind"], ComponentType<PreviewProps>>> = {
  dataset: lazy(async () => (await import("../results/DatasetPreview.tsx")).DatasetPreview),
};
