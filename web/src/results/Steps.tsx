// What was done to a table at import.

import type { ImportStep } from "@koinon/sdk";

export function Steps({ steps }: { steps: ImportStep[] }) {
  return (
    <ul>
      {steps.map(({ detail }, place) => (
        <li key={place} dir="auto">
          {detail}
        </li>
      ))}
    </ul>
  );
}
