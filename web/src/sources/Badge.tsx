// A citation in the text: a source to open if it was checked, and otherwise a warning.

import type { Citation } from "@koinon/sdk";
import { showDialog } from "../controls/Dialog.tsx";
import { lazy } from "../controls/lazy.tsx";
import { _ } from "../translation.ts";
import type { Place } from "./EvidenceSheet.tsx";

const EvidenceSheet = lazy(async () => (await import("./EvidenceSheet.tsx")).EvidenceSheet);

export const showEvidence = (place: Place) => showDialog(<EvidenceSheet {...place} />);

export const sourceOf = (name: string, page: number | null) =>
  page ? _("%(name)s, page %(page)s", { name, page }) : name;

export function Badge({ citation, runId }: { citation: Citation; runId?: string | null }) {
  const { number, evidence_id: evidenceId, locator, quotation } = citation;
  if (citation.status !== "checked") {
    return (
      <span class="badge is-unsupported" title={_("The source given for this does not exist, or does not say it.")}>
        {_("Unsupported")}
      </span>
    );
  }
  const label = _("Source %(number)s: %(source)s", { number, source: sourceOf(citation.source, citation.page) });
  // A shared copy names its sources, and cannot open them.
  if (!runId || !evidenceId) {
    return (
      <span class="badge" role="img" aria-label={label} title={label}>
        {number}
      </span>
    );
  }
  const open = () => showEvidence({ runId, evidenceId, locator, quotation });
  return (
    <button type="button" class="badge" aria-label={label} title={label} aria-haspopup="dialog" onClick={open}>
      {number}
    </button>
  );
}
