// Saving a reply as knowledge: propose, review, then confirm or cancel.

import { type Space, type Transport, tenantPath } from "./transport.ts";
import type { Proposal, ProposalEdit, SaveReview, SavingOptions } from "./types.ts";

const ofRun = (space: Space, id: string) => tenantPath(space, `chat/runs/${encodeURIComponent(id)}/proposals`);
const at = (space: Space, id: string, step = "") =>
  tenantPath(space, `chat/proposals/${encodeURIComponent(id)}${step}`);

export class Saving {
  constructor(private readonly transport: Transport) {}

  /** Where the caller may write, and what has been saved of this reply. */
  options(space: Space, runId: string): Promise<SavingOptions> {
    return this.transport.request("GET", ofRun(space, runId));
  }

  propose(space: Space, runId: string, body: ProposalEdit): Promise<Proposal> {
    return this.transport.request("POST", ofRun(space, runId), body);
  }

  /** Makes the next revision, which ends every review of the last. */
  edit(space: Space, proposalId: string, body: ProposalEdit): Promise<Proposal> {
    return this.transport.request("PUT", at(space, proposalId), body);
  }

  /** Writes nothing. */
  review(space: Space, { id, revision }: Proposal): Promise<SaveReview> {
    return this.transport.request("POST", at(space, id, "/review"), { revision }, true);
  }

  /** Never repeated by the client. If no reply comes, ask for the `status`. */
  confirm(space: Space, review: SaveReview, { consents = false } = {}): Promise<Proposal> {
    const body = { review_token: review.token, action: review.action, consent: consents ? review.id : null };
    return this.transport.request("POST", at(space, review.proposal_id, "/confirm"), body);
  }

  cancel(space: Space, { id, revision }: Proposal): Promise<Proposal> {
    return this.transport.request("POST", at(space, id, "/cancel"), { revision }, true);
  }

  status(space: Space, proposalId: string): Promise<Proposal> {
    return this.transport.request("GET", at(space, proposalId));
  }
}
