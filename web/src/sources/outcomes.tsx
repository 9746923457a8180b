// A verified agent that finds nothing to stand on has not failed: it says that it has no answer.

import type { Message } from "@koinon/sdk";
import { SearchX } from "lucide";
import { Icon } from "../controls/Icon.tsx";
import { _ } from "../translation.ts";

export const hasNoAnswer = ({ error }: Message) =>
  error?.code === "NO_MATCHING_EVIDENCE" || error?.code === "MODEL_ABSTAINED";

export function NoAnswer({ message }: { message: Message }) {
  return (
    <p class="notice no-answer">
      <Icon of={SearchX} />
      <span class="grow">
        <strong>{_("No answer in the sources.")}</strong> {message.error?.detail}
      </span>
    </p>
  );
}
