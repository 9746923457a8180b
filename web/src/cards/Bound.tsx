// Table, Chart and Fact, each with a badge that says where its values come from.

import type { Evidence } from "@koinon/sdk";
import { Database, PenLine } from "lucide";
import { useMemo } from "preact/hooks";
import { Dialog, showDialog } from "../controls/Dialog.tsx";
import { Icon } from "../controls/Icon.tsx";
import { useLoaded } from "../state/loading.ts";
import { Received } from "../tools/CallLine.tsx";
import { Exact } from "../tools/Exact.tsx";
import { _ } from "../translation.ts";
import { ChartView } from "./ChartView.tsx";
import { gridFor, gridOfQuery, isPartlyTyped, type Of, shown, valueFor } from "./data.ts";
import { GridView } from "./GridView.tsx";

interface BoundProps {
  it: Of<"Table" | "Chart" | "Fact">;
  /** Missing until the server has resolved the source. */
  evidenceId?: string;
  load(id: string): Promise<Evidence>;
}

export function Bound({ it, evidenceId, load }: BoundProps) {
  const { value: evidence, error } = useLoaded(
    async () => (evidenceId ? load(evidenceId) : undefined),
    evidenceId ?? "",
  );
  const isReady = !it.source || evidence;
  return (
    <div
      class={`ui-frame ui-${it.type.toLowerCase()}`}
      data-variant={it.type === "Chart" ? it.variant : undefined}
      aria-busy={!isReady && !error}
    >
      {it.type === "Fact" && <span class="label">{it.label}</span>}
      {isReady ? (
        <>
          {it.type === "Fact" ? <Figure it={it} evidence={evidence} /> : <Rows it={it} evidence={evidence} />}
          <SourceBadge it={it} evidence={evidence} />
        </>
      ) : error ? (
        <p class="hint">{_("The source of these values could not be loaded.")}</p>
      ) : (
        <div class="placeholder" />
      )}
    </div>
  );
}

function Figure({ it, evidence }: { it: Of<"Fact">; evidence?: Evidence }) {
  const value = valueFor(it, evidence);
  return (
    <>
      <strong title={String(value)}>
        {it.prefix}
        {shown(value)}
        {it.suffix && <span>{it.suffix}</span>}
      </strong>
      {it.caption && <small>{it.caption}</small>}
    </>
  );
}

function Rows({ it, evidence }: { it: Of<"Table" | "Chart">; evidence?: Evidence }) {
  // A streaming layout is parsed afresh at every token, and must not redraw its charts as often.
  const grid = useMemo(() => gridFor(it, evidence), [JSON.stringify(it), evidence]);
  if (it.type === "Chart") return <ChartView grid={grid} variant={it.variant} stacked={it.stacked} title={it.title} />;
  return (
    <>
      {it.title && <h4 dir="auto">{it.title}</h4>}
      <GridView grid={grid} label={it.title} />
    </>
  );
}

function SourceBadge({ it, evidence }: { it: BoundProps["it"]; evidence?: Evidence }) {
  if (!evidence) {
    return (
      <small class="source" title={_("These values were not checked against a source.")}>
        <Icon of={PenLine} />
        <span>{_("Written by the assistant")}</span>
      </small>
    );
  }
  const reply = evidence.kind === "reply" ? evidence : undefined;
  const files = evidence.kind === "query" ? [...new Set(evidence.origins.map(({ file_name }) => file_name))] : [];
  const title = _("Source: %(name)s", { name: reply?.tool_name ?? (files.join(", ") || _("a query")) });
  const caveats = [
    isPartlyTyped(it, evidence) && _("partly written by the assistant"),
    "truncated" in evidence && evidence.truncated && _("incomplete"),
  ];
  const open = () =>
    showDialog(
      <Dialog title={title}>
        <div class="call-body">
          {reply && (
            <section>
              <h3>{`${_("Sent")} · ${reply.function}`}</h3>
              <Exact value={reply.arguments} />
            </section>
          )}
          {reply && <Received value={reply.value} />}
          {evidence.kind === "query" && (
            <section>
              <pre>{evidence.sql}</pre>
              <GridView grid={gridOfQuery(evidence)} />
            </section>
          )}
        </div>
      </Dialog>,
    );
  return (
    <button type="button" class="source" onClick={open}>
      <Icon of={Database} />
      <span>{[title, ...caveats].filter(Boolean).join(" · ")}</span>
    </button>
  );
}
