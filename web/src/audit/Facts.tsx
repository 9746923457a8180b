// Named values in two columns, and the receipts of one type.

import type { Audit, Receipt } from "@koinon/sdk";
import type { ComponentChildren } from "preact";
import { CopyButton } from "../controls/CopyButton.tsx";
import { _ } from "../translation.ts";

export function receiptsOf<Type extends Receipt["type"]>(audit: Audit, ...types: Type[]) {
  return audit.receipts.filter(({ type }) => types.includes(type as Type)) as (Receipt & { type: Type })[];
}

/** A row with no value is left out. */
export function Facts({ rows }: { rows: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {rows.map(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd dir="auto">{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

/** A hash or an id. It is cut to fit, and copied whole. */
export function Code({ text }: { text: string }) {
  return (
    <span class="fingerprint">
      <code title={text}>{text}</code>
      <CopyButton label={_("Copy")} content={() => ({ text })} />
    </span>
  );
}
