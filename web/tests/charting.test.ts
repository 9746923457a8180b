// A chart never shows a value other than the stored one.

import assert from "node:assert/strict";
import { test } from "node:test";
import { chartOf, survivesAsFloat } from "../src/results/charting.ts";

const column = (name: string, numeric: boolean) => ({ name, numeric, type: "", from_data: true, caption: name });

test("only numbers that a float keeps are drawn", () => {
  for (const kept of [0, -2.5, "1200.40", "0.00", "0.000000100", 1e300]) assert.ok(survivesAsFloat(kept), `${kept}`);
  for (const lost of ["9007199254740993", "0.12345678901234567891", "inf", "nan", true])
    assert.ok(!survivesAsFloat(lost), `${lost}`);
});

test("a chart takes up to 100 rows, labelled by their first columns", () => {
  const columns = [column("year", true), column("sum", true), column("id", true)];
  const rows = (count: number) => Array.from({ length: count }, (_none, n) => [2000 + n, "1.50", "9007199254740993"]);
  const chart = chartOf({ columns, rows: rows(100) });
  assert.deepEqual([chart?.grid.rows[1], chart?.leftOut], [["2001", "1.50"], ["id"]]);
  const regional = [column("region", false), ...columns.slice(0, 2)];
  assert.deepEqual(chartOf({ columns: regional, rows: [["East", 2026, 5]] })?.grid.rows, [["East · 2026", 5]]);
  assert.equal(chartOf({ columns, rows: rows(101) }), undefined);
  assert.equal(chartOf({ columns: [column("name", false)], rows: [["7"]] }), undefined);
});
