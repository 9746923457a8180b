// A call as one line with its status. Opening it shows what was sent and what came back.

import type { ToolCall } from "@koinon/sdk";
import { Ban, Check, ChevronRight, CircleDashed, CircleHelp, CircleX, Hand, LoaderCircle } from "lucide";
import { useState } from "preact/hooks";
import { CopyButton } from "../controls/CopyButton.tsx";
import { Icon } from "../controls/Icon.tsx";
import { _ } from "../translation.ts";
import { Exact, ExactText, parseExactly } from "./Exact.tsx";

const SHOWN_CHARACTERS = 20_000;

export function statusOf({ status, error }: Pick<ToolCall, "status" | "error">) {
  if (error === "DECLINED") return { icon: Ban, word: _("Declined") };
  return {
    queued: { icon: CircleDashed, word: _("Queued") },
    running: { icon: LoaderCircle, word: _("Running") },
    needs_you: { icon: Hand, word: _("Needs you") },
    done: { icon: Check, word: _("Done") },
    failed: { icon: CircleX, word: _("Failed") },
    outcome_unknown: { icon: CircleHelp, word: _("Outcome unknown") },
  }[status];
}

export function CallLine({ call }: { call: ToolCall }) {
  const [isOpen, setOpen] = useState(false);
  const { icon, word } = statusOf(call);
  const { card } = call;
  const result = call.result as { answer?: unknown; detail?: string } | null;
  const isAnswer = (card?.kind === "form" || card?.kind === "approval") && call.status === "done";
  const verdict = [
    { path: ["approved"], label: _("Approved") },
    { path: ["comment"], label: _("Comment") },
  ];
  return (
    <>
      <details
        class="call"
        data-status={call.error === "DECLINED" ? "declined" : call.status}
        onToggle={(event) => setOpen(event.currentTarget.open)}
      >
        <summary>
          <Icon of={icon} />
          <span class="name" dir="auto">
            {call.label || call.name}
          </span>
          {call.label && call.kind !== "client" && <code>{call.name}</code>}
          <span class="status">{word}</span>
          <Icon of={ChevronRight} />
        </summary>
        {isOpen && (
          <div class="call-body">
            <section>
              <h3>{_("Sent")}</h3>
              <Exact value={card?.arguments ? parseExactly(card.arguments) : call.args} labels={card?.details} />
            </section>
            {isAnswer ? (
              <section>
                <h3>{_("Your answer")}</h3>
                <Exact value={result?.answer} labels={card.kind === "form" ? card.controls : verdict} />
              </section>
            ) : (
              call.result !== null && <Received value={call.result} />
            )}
          </div>
        )}
      </details>
      {call.status === "outcome_unknown" && (
        <p class="notice warning">
          {_("The request was sent, but no reply came. Check whether it took effect before you try again.")}
        </p>
      )}
      {call.notes.map((note) => (
        <p key={note} class="status-line">
          {note}
        </p>
      ))}
    </>
  );
}

export function Received({ value }: { value: unknown }) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return (
    <section>
      <h3>{_("Received")}</h3>
      <CopyButton label={_("Copy")} content={() => ({ text })} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, also by keyboard */}
      <pre tabIndex={0}>
        <ExactText text={text.slice(0, SHOWN_CHARACTERS)} />
      </pre>
      {text.length > SHOWN_CHARACTERS && <small>{_("This is only the start. Copy it to get the rest.")}</small>}
    </section>
  );
}
