// Stored rows, with every digit as it is stored.

import type { QueryResult } from "@koinon/sdk";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { _ } from "../translation.ts";

const PAGE_ROWS = 100;

interface Props {
  label: string;
  columns: { name: string; numeric: boolean }[];
  rows: QueryResult["rows"];
  /** The row and column, from 0, of a cited cell. */
  cited?: [number, number];
}

export function Rows({ label, columns, rows, cited }: Props) {
  const [limit, setLimit] = useState(Math.max(PAGE_ROWS, (cited?.[0] ?? 0) + 10));
  const mark = useRef<HTMLElement>(null);
  useLayoutEffect(() => mark.current?.scrollIntoView({ block: "nearest", inline: "nearest" }), []);
  const look = (place: number) => (columns[place]?.numeric ? "figure" : undefined);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard
    <div class="cells" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ name }, place) => (
              <th key={place} scope="col" class={look(place)}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row, number) => (
            <tr key={number}>
              {row.map((cell, place) => (
                <td key={place} class={look(place)} dir="auto">
                  {cited?.[0] === number && cited[1] === place ? (
                    <mark ref={mark}>{String(cell)}</mark>
                  ) : cell === null ? (
                    <span class="muted">–</span>
                  ) : (
                    String(cell)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button type="button" class="load-more" onClick={() => setLimit(rows.length)}>
          {_("Show more of the %(count)s rows", { count: rows.length })}
        </button>
      )}
      {!rows.length && <p class="hint">{_("There are no rows.")}</p>}
    </div>
  );
}
