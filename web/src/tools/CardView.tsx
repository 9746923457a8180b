// What a waiting call asks of the person. It knows no server, so the admin's preview is the same card.

import type { Card } from "@koinon/sdk";
import { ClipboardPen, KeyRound, ShieldQuestion, TriangleAlert } from "lucide";
import { useState } from "preact/hooks";
import { Icon } from "../controls/Icon.tsx";
import { _ } from "../translation.ts";
import { answerOf, keyOf, type Typed, typedIn, Unfit } from "./answers.ts";
import { Exact, parseExactly } from "./Exact.tsx";
import { Field } from "./Field.tsx";

export interface Answer {
  result: unknown;
  is_error?: boolean;
  /** The person's own key, which goes to the tool's store and never into the result. */
  key?: string;
}

interface CardProps {
  card: Card;
  functionName: string;
  args: Record<string, unknown>;
  typed: Typed;
  onType(typed: Typed): void;
  /** Rejects with an error whose message the person can read. */
  onAnswer(answer: Answer): Promise<void>;
}

const ICONS = { consent: ShieldQuestion, approval: ShieldQuestion, key: KeyRound, form: ClipboardPen };

export function CardView({ card, functionName, args, typed, onType, onAnswer }: CardProps) {
  const [fault, setFault] = useState<Unfit | null>(null);
  const [isBusy, setBusy] = useState(false);
  const [key, setKey] = useState("");
  const { kind } = card;

  const send = async (answer: () => Answer) => {
    if (isBusy) return;
    setFault(null);
    setBusy(true);
    try {
      await onAnswer(answer());
    } catch (error) {
      setFault(error instanceof Unfit ? error : new Unfit((error as Error).message));
    }
    setBusy(false);
  };
  const verdict = (approved: boolean) => ({ result: { approved, comment: typed.comment?.trim() || undefined } });
  const accept = (event: Event) => {
    event.preventDefault();
    void send(() => (kind === "form" ? { result: answerOf(card, typed) } : { ...verdict(true), key: key.trim() }));
  };
  const decline = () => send(() => (kind === "form" ? { result: null, is_error: true } : verdict(false)));

  const lead = {
    consent: _("Allow “%(name)s” to run with exactly this?", { name: functionName }),
    approval: _("The assistant asks for your approval."),
    key: _("This tool works with your own key. It is stored encrypted."),
    form: _("The assistant asks you to fill this in."),
  }[kind];

  return (
    <form class={`ask ask-${kind}`} aria-label={card.title} onSubmit={accept}>
      <header>
        <Icon of={ICONS[kind]} />
        <span class="grow">
          <strong dir="auto">{card.title}</strong>
          <small>{lead}</small>
        </span>
      </header>
      {card.reason && (
        <p class="notice warning">
          <Icon of={TriangleAlert} />
          {card.reason}
        </p>
      )}
      {kind !== "key" && Object.keys(args).length > 0 && (
        <div class="stated">
          <Exact value={card.arguments ? parseExactly(card.arguments) : args} labels={card.details} />
        </div>
      )}
      {kind === "form" && (
        <div class="field-grid">
          {card.controls.map((control) => (
            <Field
              key={keyOf(control)}
              control={control}
              value={typedIn(control, typed)}
              error={fault?.control === control ? fault.message : undefined}
              onChange={(value) => onType({ ...typed, [keyOf(control)]: value })}
            />
          ))}
        </div>
      )}
      {kind === "key" && (
        <label class="field">
          {_("Your key")}
          <input
            type="password"
            required
            autocomplete="off"
            value={key}
            onInput={(event) => setKey(event.currentTarget.value)}
          />
        </label>
      )}
      {fault && !fault.control && (
        <p class="notice danger" role="alert">
          {fault.message}
        </p>
      )}
      <footer>
        {(kind === "consent" || kind === "approval") && (
          <span class="field">
            <input
              aria-label={_("Comment")}
              placeholder={_("Add a comment (optional)")}
              maxLength={2000}
              dir="auto"
              value={typed.comment ?? ""}
              onInput={(event) => onType({ comment: event.currentTarget.value })}
              // Someone who is typing why they decline must not approve by pressing Enter.
              onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
            />
          </span>
        )}
        <button type="button" class="button" onClick={decline}>
          {_("Decline")}
        </button>
        <button type="submit" class="button primary" aria-busy={isBusy}>
          {kind === "form" ? _("Submit") : kind === "key" ? _("Save key") : _("Approve")}
        </button>
      </footer>
    </form>
  );
}
