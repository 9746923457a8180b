// What saving would do, as the server worked it out.

import type { SaveReview } from "@koinon/sdk";
import { Notice } from "../controls/Notice.tsx";
import { ReceiptView } from "../memory/MemoryList.tsx";
import { _ } from "../translation.ts";
import type { Reviewing } from "./flow.ts";

export function ReviewView({ step, onConsent }: { step: Reviewing; onConsent(consents: boolean): void }) {
  const { action, destination, teams, before, remembered } = step.review;
  const isDraft = action === "save_draft";
  const readers = teams.join(", ") || _("Only editors");
  return (
    <>
      <dl>
        <dt>{_("Collection")}</dt>
        <dd dir="auto">{destination.path.join(" / ")}</dd>
        <dt>{_("Save as")}</dt>
        <dd>{before ? _("In place of “%(name)s”", { name: before.title }) : _("A new document")}</dd>
        <dt>{isDraft ? _("Readers, once published") : _("Readers")}</dt>
        <dd dir="auto">{readers}</dd>
      </dl>
      {isDraft && before?.published && (
        <Notice tone="warning">{_("That document is published. As a draft, its readers will lose it.")}</Notice>
      )}
      <div class="versions">
        {before && (
          <Version label={_("Before")} title={before.title} text={before.text + (before.truncated ? "…" : "")} />
        )}
        <Version label={before ? _("After") : _("Text")} title={step.review.title} text={step.review.after} />
      </div>
      <Evidence evidence={step.review.evidence} />
      {remembered && (
        <section>
          <h3>{_("Remembered context")}</h3>
          <ReceiptView receipt={remembered} />
          <label class="tick consent">
            <input type="checkbox" checked={step.consents} onChange={() => onConsent(!step.consents)} />
            <span class="grow">
              {_("Save this text, although it may repeat what was remembered")}
              <small>{_("The chats that it came from stay private.")}</small>
            </span>
          </label>
        </section>
      )}
    </>
  );
}

function Version({ label, title, text }: { label: string; title: string; text: string }) {
  return (
    <div>
      <h3>{label}</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <section class="version" aria-label={label} tabIndex={0} dir="auto">
        <strong>{title}</strong>
        <p>{text}</p>
      </section>
    </div>
  );
}

function Evidence({ evidence }: Pick<SaveReview, "evidence">) {
  return (
    <section>
      <h3>{_("Evidence")}</h3>
      {evidence.map(({ id, name, quotations }) => (
        <div key={id} class="behind" dir="auto">
          <strong>{name}</strong>
          {quotations.map((words) => (
            <q key={words}>{words}</q>
          ))}
        </div>
      ))}
      <p class="muted">
        {evidence.length
          ? _("Everyone who can open this collection may read these sources.")
          : _("No source stands behind this reply. Check its facts yourself.")}
      </p>
    </section>
  );
}
