// The values of a Table, Chart or Fact. The server has checked that they can be read in this way.

import type { Evidence, LayoutComponent } from "@koinon/sdk";
import { _, language } from "../translation.ts";

export type Of<Type extends LayoutComponent["type"]> = Extract<LayoutComponent, { type: Type }>;

export interface Grid {
  columns: string[];
  rows: unknown[][];
}

const MAX_KEYS = 200;
const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A decimal or a long integer, which a query gives as text so that no digit is lost. */
class Figure {
  constructor(readonly digits: `${number}`) {}
  toString = () => this.digits;
}

export function gridOfQuery({ columns, rows }: Extract<Evidence, { kind: "query" }>): Grid {
  const exactly = (cell: unknown, place: number) =>
    columns[place]?.numeric && typeof cell === "string" && Number.isFinite(Number(cell))
      ? new Figure(cell as `${number}`)
      : cell;
  return { columns: columns.map(({ name }) => name), rows: rows.map((row) => row.map(exactly)) };
}

function at(evidence: Evidence, pointer: string | undefined): unknown {
  const steps = (pointer ?? "").split("/").slice(1);
  return steps.reduce<unknown>(
    (value, step) => (value as Record<string, unknown>)[step.replaceAll("~1", "/").replaceAll("~0", "~")],
    evidence.kind === "reply" && evidence.value,
  );
}

function gridAt(evidence: Evidence, pointer: string | undefined): Grid {
  if (evidence.kind === "query") return gridOfQuery(evidence);
  const value = at(evidence, pointer);
  if (isRecord(value)) return { columns: ["name", "value"], rows: Object.entries(value) };
  const items = value as unknown[];
  if (!items.every(isRecord)) return { columns: ["#", "value"], rows: items.map((item, index) => [index + 1, item]) };
  const columns = [...new Set(items.flatMap(Object.keys))].slice(0, MAX_KEYS);
  return { columns, rows: items.map((item) => columns.map((name) => (Object.hasOwn(item, name) ? item[name] : null))) };
}

function only(grid: Grid, columns: string[]): Grid {
  const places = columns.map((name) => grid.columns.indexOf(name));
  return columns.length ? { columns, rows: grid.rows.map((row) => places.map((place) => row[place])) } : grid;
}

export function gridFor({ source, columns, rows }: Of<"Table" | "Chart">, evidence?: Evidence): Grid {
  if (!evidence) return { columns: columns ?? [], rows: rows ?? [] };
  return only(gridAt(evidence, source?.path), columns ?? []);
}

export function valueFor({ source, value, column, row }: Of<"Fact">, evidence?: Evidence): unknown {
  if (!evidence) return value;
  const found = evidence.kind === "query" ? [] : at(evidence, source?.path);
  return Array.isArray(found)
    ? only(gridAt(evidence, source?.path), column ? [column] : []).rows[(row ?? 1) - 1]?.[0]
    : found;
}

/** A model can also type values into its SQL, and select them. */
export function isPartlyTyped(it: Of<"Table" | "Chart" | "Fact">, evidence: Evidence): boolean {
  const named = (it.type === "Fact" ? it.column && [it.column] : it.columns) || [];
  return (
    evidence.kind === "query" &&
    evidence.columns.some(({ name, from_data }) => !from_data && (!named.length || named.includes(name)))
  );
}

export const isFigure = (cell: unknown) => typeof cell === "number" || cell instanceof Figure;

/** A year takes no separator, and neither does anything in a column of ids. */
export function shown(cell: unknown, column = ""): string {
  if (typeof cell === "boolean") return cell ? _("Yes") : _("No");
  if (!isFigure(cell)) return typeof cell === "object" && cell ? JSON.stringify(cell) : String(cell ?? "–");
  const digits = String(cell) as `${number}`;
  if (/(^|_)id$|Id$/.test(column) || /^(19|20)\d\d$/.test(digits)) return digits;
  const isSmall = Math.abs(Number(digits)) < 1;
  const precision = isSmall
    ? { maximumSignificantDigits: 4 }
    : { minimumFractionDigits: /\.\d\d|\d{3}\./.test(digits) ? 2 : 0, maximumFractionDigits: 2 };
  return new Intl.NumberFormat(language(), precision).format(digits);
}
