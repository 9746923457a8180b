// The routes of datasets and queries, one method each.

import { type Space, type Transport, tenantPath } from "./transport.ts";
import type { DatasetCorrection, DatasetPreview, Provenance, QueryResult, Scope } from "./types.ts";

const preview = (space: Space, itemId: string) => tenantPath(space, `items/${encodeURIComponent(itemId)}/preview`);

export class Datasets {
  constructor(private readonly transport: Transport) {}

  preview(space: Space, itemId: string): Promise<DatasetPreview> {
    return this.transport.request("GET", preview(space, itemId));
  }

  /** Anything but a description has the file imported again, as a new snapshot. */
  correct(space: Space, itemId: string, correction: DatasetCorrection): Promise<DatasetPreview> {
    return this.transport.request("PATCH", preview(space, itemId), correction);
  }

  provenance(space: Space, snapshotId: string): Promise<Provenance> {
    return this.transport.request("GET", tenantPath(space, `snapshots/${encodeURIComponent(snapshotId)}/provenance`));
  }

  query(space: Space, sql: string, scope?: Scope): Promise<QueryResult> {
    return this.transport.request("POST", tenantPath(space, "queries"), { sql, scope });
  }

  /** The stored rows of one of the caller's queries, in a chat or not. */
  download(space: Space, queryId: string, format: "csv" | "xlsx"): Promise<Blob> {
    return this.transport.download(tenantPath(space, `queries/${encodeURIComponent(queryId)}/export.${format}`));
  }
}
