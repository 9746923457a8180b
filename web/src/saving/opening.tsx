// The button that saves a reply as knowledge. Its dialog is fetched when it is first pressed.

import type { Message } from "@koinon/sdk";
import { BookPlus } from "lucide";
import { showDialog } from "../controls/Dialog.tsx";
import { IconButton } from "../controls/Icon.tsx";
import { lazy } from "../controls/lazy.tsx";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";

const SaveDialog = lazy(async () => (await import("./SaveDialog.tsx")).SaveDialog);

export function SaveButton({ message }: { message: Message }) {
  const { run_id, state } = message;
  if (!useSession().may("knowledge:write") || state !== "completed" || !run_id) return null;
  const open = () => showDialog(<SaveDialog key={run_id} runId={run_id} message={message} />);
  return <IconButton icon={BookPlus} label={_("Save as knowledge")} onClick={open} />;
}
