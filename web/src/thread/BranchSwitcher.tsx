// Steps between a message and its alternatives: "2 / 3".

import type { BranchMessage } from "@koinon/sdk";
import { ChevronLeft, ChevronRight } from "lucide";
import { IconButton } from "../controls/Icon.tsx";
import type { Conversation } from "../state/conversation.ts";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";

export interface MessageProps {
  conversation: Conversation;
  message: BranchMessage;
}

export function BranchSwitcher({ conversation, message }: MessageProps) {
  const session = useSession();
  const { siblings } = message;
  if (siblings.length < 2) return null;
  const at = siblings.indexOf(message.id);

  const step = (by: number) => async (event: Event) => {
    const root = (event.target as Node).getRootNode() as ShadowRoot;
    const id = siblings[at + by];
    await session.attempt(conversation.watch.show(id));
    // The other message has its own switcher, where the keyboard carries on.
    requestAnimationFrame(() => {
      const buttons = root.querySelectorAll<HTMLElement>(`[data-message="${id}"] .switcher button:enabled`);
      buttons[by < 0 ? 0 : buttons.length - 1]?.focus({ preventScroll: true });
    });
  };

  return (
    <span class="switcher">
      <IconButton icon={ChevronLeft} label={_("Previous version")} disabled={at === 0} onClick={step(-1)} />
      <span>{`${at + 1} / ${siblings.length}`}</span>
      <IconButton icon={ChevronRight} label={_("Next version")} disabled={!siblings[at + 1]} onClick={step(1)} />
    </span>
  );
}
