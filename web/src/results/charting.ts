// Which of a result's columns can be drawn without changing a value.

import type { QueryResult } from "@koinon/sdk";
import type { Grid } from "../cards/data.ts";

const MOST_ROWS = 100;
const MOST_SERIES = 8;
const PERIOD = /^(year|quarter|month|week|año|trimestre|mes|semana)$/i;

const digitsOf = (text: string) => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

/** Whether the nearest float is written with the very same digits. */
export function survivesAsFloat(cell: unknown): boolean {
  if (typeof cell !== "number" && typeof cell !== "string") return false;
  const float = Number(cell);
  if (typeof cell === "string" && Math.abs(float) > Number.MAX_SAFE_INTEGER) return false;
  return Number.isFinite(float) && digitsOf(String(float)) === digitsOf(String(cell));
}

export function chartOf({ columns, rows }: Pick<QueryResult, "columns" | "rows">) {
  if (!rows.length || rows.length > MOST_ROWS) return undefined;
  const places = columns.map((_column, place) => place);
  const isDrawable = (place: number) => {
    const cells = rows.map((row) => row[place]).filter((cell) => cell !== null);
    return columns[place]?.numeric && cells.length > 0 && cells.every(survivesAsFloat);
  };
  // Among numbers alone, the first column names the rows, as a year does.
  const named = places.filter((place) => !columns[place]?.numeric);
  const isFirstLabel = columns[0]?.numeric && !named.length && rows.length > 1 && places.slice(1).some(isDrawable);
  const periods = places.filter((place) => columns[place]?.numeric && PERIOD.test(columns[place]?.name ?? ""));
  const hasOthers = places.some((place) => isDrawable(place) && !periods.includes(place));
  const naming = places.filter((place) => named.includes(place) || (hasOthers && periods.includes(place)));
  const labels = isFirstLabel && naming.length < 2 ? [0] : naming.slice(0, 3);
  const series = places.filter((place) => isDrawable(place) && !labels.includes(place)).slice(0, MOST_SERIES);
  if (!series.length) return undefined;
  const grid: Grid = {
    columns: ["", ...series.map((place) => columns[place]?.name ?? "")],
    rows: rows.map((row, number) => [
      labels.map((place) => row[place] ?? "–").join(" · ") || String(number + 1),
      ...series.map((place) => row[place]),
    ]),
  };
  const isOverTime = labels.length === 1 && /^(DATE|TIMESTAMP)/.test(columns[labels[0] ?? 0]?.type ?? "");
  const leftOut = columns.filter(({ numeric }, place) => numeric && ![...series, ...labels].includes(place));
  return { grid, variant: isOverTime ? "line" : "bar", leftOut: leftOut.map(({ name }) => name) } as const;
}
