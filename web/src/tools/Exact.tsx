// Shows a JSON value with nothing hidden, so that what a person approves is what is sent.

import type { Control } from "@koinon/sdk";
import { _ } from "../translation.ts";

// Everything that draws nothing or reorders its neighbours, but for spaces, tabs and line feeds.
const UNSEEN = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

export function ExactText({ text }: { text: string }) {
  const pieces = text.split(UNSEEN).map((piece, index) =>
    index % 2 ? (
      <mark key={index} class="unseen" title={_("An invisible character")}>
        U+{piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}
      </mark>
    ) : (
      piece
    ),
  );
  return <bdi>{pieces}</bdi>;
}

/** Keeps every digit of an integer that is too long for a JavaScript number. */
export function parseExactly(json: string): unknown {
  return JSON.parse(json, (_key, value, context?: { source: string }) =>
    !Number.isSafeInteger(value) && context && /^-?\d+$/.test(context.source) ? BigInt(context.source) : value,
  );
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** `labels` name and order the keys that they know. Any other key is shown too. */
export function Exact({ value, labels = [] }: { value: unknown; labels?: Pick<Control, "path" | "label">[] }) {
  if (Array.isArray(value) && value.length) {
    return (
      <ol class="exact-list">
        {value.map((item, index) => (
          <li key={index}>
            <Exact value={item} />
          </li>
        ))}
      </ol>
    );
  }
  if (isRecord(value) && Object.keys(value).length) {
    const known = labels.map(({ path }) => path[0] ?? "").filter((key) => Object.hasOwn(value, key));
    return (
      <dl class="exact">
        {[...new Set([...known, ...Object.keys(value)])].map((key) => {
          const control = labels.find(({ path }) => path.length === 1 && path[0] === key);
          const inner = value[key];
          return (
            <div key={key}>
              <dt>
                <ExactText text={control?.label || key} />
              </dt>
              <dd>{control && typeof inner === "boolean" ? inner ? _("Yes") : _("No") : <Exact value={inner} />}</dd>
            </div>
          );
        })}
      </dl>
    );
  }
  if (typeof value === "string" && value.trim()) return <ExactText text={value} />;
  return (
    <code>
      <ExactText text={typeof value === "bigint" ? String(value) : JSON.stringify(value)} />
    </code>
  );
}
