// What can be done to a thread, in the sidebar's menu and in the header's.

import type { Thread } from "@koinon/sdk";
import { Trash2 } from "lucide";
import { Dialog, showDialog } from "../controls/Dialog.tsx";
import { MenuItem } from "../controls/Menu.tsx";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";

export function ThreadActions({ thread }: { thread: Thread }) {
  return (
    <MenuItem icon={Trash2} isDangerous onSelect={() => showDialog(<DeleteThread thread={thread} />)}>
      {_("Delete")}
    </MenuItem>
  );
}

function DeleteThread({ thread }: { thread: Thread }) {
  const { threads, drafts, router } = useSession();
  const remove = async () => {
    await threads.delete(thread.id);
    drafts.set(thread.id, "");
    if (router.route.value.thread === thread.id) router.go({}, { replace: true });
  };
  return (
    <Dialog title={_("Delete this chat?")} action={_("Delete")} isDangerous onSubmit={remove}>
      <p>{_("“%(title)s” and all its messages will be deleted. This cannot be undone.", { title: thread.title })}</p>
    </Dialog>
  );
}
