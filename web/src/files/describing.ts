// Describes a file: its size in the reader's language, and its icon.

import { FileText, Image, Table } from "lucide";
import { language } from "../translation.ts";

export function sizeOf(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  const amount = (bytes / 1024 ** power).toLocaleString(language(), { maximumFractionDigits: power > 1 ? 1 : 0 });
  return `${amount} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export const iconOf = (kind = "") => ({ image: Image, dataset: Table })[kind] ?? FileText;
