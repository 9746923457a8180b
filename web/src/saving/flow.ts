// The steps of saving one reply. A review and its tick never outlive each other.

import { KoinonError, type Proposal, type ProposalEdit, type SaveReview } from "@koinon/sdk";
import { signal } from "@preact/signals";
import type { Session } from "../state/session.ts";

export interface Reviewing {
  name: "review";
  review: SaveReview;
  consents: boolean;
  /** Set once a confirmation has got no reply, and then once the server has said that it saved nothing. */
  doubt?: "unknown" | "unsaved";
}

type Step = { name: "edit" } | Reviewing | { name: "saved"; proposal: Proposal };

/** Only a refusal proves that nothing was saved. */
const isRefusal = (error: unknown) =>
  error instanceof KoinonError && error.status >= 400 && error.status < 500 && !error.isTemporary;

export class SaveFlow {
  readonly step = signal<Step>({ name: "edit" });
  readonly isBusy = signal(false);
  readonly error = signal<unknown>(null);
  private proposal?: Proposal;
  /** Rises when a review is discarded, so that one still on its way is dropped too. */
  private turn = 0;

  constructor(
    private readonly session: Session,
    private readonly runId: string,
  ) {}

  review(form: ProposalEdit): Promise<void> {
    const { client, space } = this.session;
    const { turn, proposal } = this;
    return this.work(async () => {
      this.proposal = await (proposal
        ? client.saving.edit(space, proposal.id, form)
        : client.saving.propose(space, this.runId, form));
      const review = await client.saving.review(space, this.proposal);
      if (turn === this.turn) this.step.value = { name: "review", review, consents: false };
    });
  }

  confirm(step: Reviewing): Promise<void> {
    const { client, space } = this.session;
    return this.work(async () => {
      try {
        this.saved(await client.saving.confirm(space, step.review, step));
      } catch (error) {
        this.step.value = isRefusal(error) ? { name: "edit" } : { ...step, doubt: "unknown" };
        if (isRefusal(error)) throw error;
      }
    });
  }

  checkStatus(step: Reviewing): Promise<void> {
    const { client, space } = this.session;
    const { turn } = this;
    return this.work(async () => {
      const proposal = await client.saving.status(space, step.review.proposal_id);
      if (proposal.state === "saved") this.saved(proposal);
      else this.step.value = turn === this.turn ? { ...step, doubt: "unsaved" } : { name: "edit" };
    });
  }

  /** Back to the form, unless it is not known whether the review was saved. */
  discardReview(): void {
    const step = this.step.peek();
    this.turn++;
    if (step.name === "review" && step.doubt !== "unknown") this.step.value = { name: "edit" };
  }

  /** Ends the revision on the server, so that its review can no longer be confirmed. */
  async cancel(): Promise<void> {
    const { client, space, toast } = this.session;
    if (this.proposal?.state !== "open") return;
    await client.saving.cancel(space, this.proposal).catch((error) => {
      if (error.code === "ALREADY_SAVED") toast.value = { text: error.message };
    });
  }

  private saved(proposal: Proposal): void {
    this.proposal = proposal;
    this.step.value = { name: "saved", proposal };
  }

  private async work(task: () => Promise<void>): Promise<void> {
    if (this.isBusy.value) return;
    this.isBusy.value = true;
    this.error.value = null;
    await task().catch((error) => {
      this.error.value = error;
    });
    this.isBusy.value = false;
  }
}
