// Which of a reply's queries get a card: those that it cites, or else its last. The rest stay folded.

import type { Message, ToolCall } from "@koinon/sdk";

export function shownResults({ parts }: Pick<Message, "parts">): string[] {
  const calls = parts.filter((part): part is ToolCall => part.type === "tool_call" && part.status === "done");
  const own = calls.flatMap((call) => (call.kind === "sql" && "sql" in call.args ? call.evidence_ids : []));
  const cited = parts.flatMap((part) => (part.type === "citation" && part.is_value && part.evidence_id) || []);
  const made = calls.flatMap((call) => call.evidence_ids).filter((id) => cited.includes(id));
  // A layout that is bound to a result is that result's card.
  const bound = calls.flatMap(({ kind, result }) =>
    kind === "present" ? Object.values((result as { evidence?: object } | null)?.evidence ?? {}) : [],
  );
  return [...new Set(made.length ? made : own.slice(-1))].filter((id) => !bound.includes(id));
}
