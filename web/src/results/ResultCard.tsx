// A stored result, in the reply that it belongs to.

import { useEvidence } from "../sources/EvidenceSheet.tsx";
import { Result } from "./Result.tsx";

export function ResultCard({ runId, id }: { runId: string; id: string }) {
  const { evidence } = useEvidence(runId, id);
  return evidence?.kind === "query" && !evidence.error ? <Result evidence={evidence} /> : null;
}
