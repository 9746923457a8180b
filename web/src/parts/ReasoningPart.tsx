// The model's reasoning, folded. It costs nothing to draw until it is opened.

import { ChevronRight } from "lucide";
import { useState } from "preact/hooks";
import { Icon } from "../controls/Icon.tsx";
import { Markdown } from "../markdown/Markdown.tsx";
import { _ } from "../translation.ts";
import type { PartProps } from "./index.tsx";

export function ReasoningPart({ part, isLive }: PartProps<"reasoning">) {
  const [isOpen, setOpen] = useState(false);
  if (!part.text && !isLive) return null;
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span class={isLive ? "pulsing" : undefined}>{isLive ? _("Thinking…") : _("Reasoning")}</span>
        <Icon of={ChevronRight} />
      </summary>
      {isOpen && <Markdown text={part.text} isLive={isLive} />}
    </details>
  );
}
