// The ways into memory. Its dialogs are fetched when one is first opened.

import type { Folder, Message } from "@koinon/sdk";
import { Brain } from "lucide";
import { showDialog } from "../controls/Dialog.tsx";
import { Icon } from "../controls/Icon.tsx";
import { lazy } from "../controls/lazy.tsx";

const FolderMemory = lazy(async () => (await import("./MemoryDialogs.tsx")).FolderMemory);
const ReplyMemory = lazy(async () => (await import("./MemoryDialogs.tsx")).ReplyMemory);

export const showMemory = (folder: Folder) => showDialog(<FolderMemory folderId={folder.id} />);

/** On show even for a person who hides status lines, since it leads to the receipt. */
export function Remembered({ message: { run_id }, text }: { message: Message; text: string }) {
  const open = () => run_id && showDialog(<ReplyMemory runId={run_id} />);
  return (
    <button type="button" class="status-line" aria-haspopup="dialog" onClick={open}>
      <Icon of={Brain} />
      <u>{text}</u>
    </button>
  );
}
