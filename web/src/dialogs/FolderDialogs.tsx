// Making, changing and removing a folder, and putting a thread in one.

import type { Folder, Thread } from "@koinon/sdk";
import { Check, Folder as FolderIcon, FolderPlus, Inbox } from "lucide";
import { useState } from "preact/hooks";
import { closeDialog, Dialog, showDialog } from "../controls/Dialog.tsx";
import { Icon } from "../controls/Icon.tsx";
import { Failure } from "../controls/Notice.tsx";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";

/** A new folder takes in `thread`, if there is one. */
export function FolderDialog({ folder, thread }: { folder?: Folder; thread?: Thread }) {
  const session = useSession();
  const [name, setName] = useState(folder?.name ?? "");
  const [instructions, setInstructions] = useState(folder?.instructions ?? "");
  const save = async () => {
    const { id } = await session.threads.saveFolder({ name, instructions }, folder);
    session.expand(id);
    if (thread) await session.attempt(session.threads.update(thread.id, { folder_id: id }));
  };
  return (
    <Dialog title={folder ? _("Edit folder") : _("New folder")} action={_("Save")} onSubmit={save}>
      <label>
        {_("Name")}
        <input required maxLength={100} value={name} onInput={(event) => setName(event.currentTarget.value)} />
      </label>
      <label>
        {_("Instructions")}
        <textarea rows={4} value={instructions} onInput={(event) => setInstructions(event.currentTarget.value)} />
        <small>{_("Optional. The assistant follows them in every chat in this folder.")}</small>
      </label>
    </Dialog>
  );
}

export function RemoveFolderDialog({ folder }: { folder: Folder }) {
  const { threads, router } = useSession();
  const remove = async () => {
    await threads.deleteFolder(folder.id);
    const route = router.route.value;
    if (route.folder === folder.id) router.go({ ...route, folder: undefined }, { replace: true });
  };
  return (
    <Dialog title={_("Remove this folder?")} action={_("Remove")} isDangerous onSubmit={remove}>
      <p>{_("The chats in “%(name)s” are kept, and go back to the main list.", { name: folder.name })}</p>
    </Dialog>
  );
}

export function MoveDialog({ thread }: { thread: Thread }) {
  const { threads } = useSession();
  const [error, setError] = useState<unknown>();
  const move = (folder_id: string | null) => threads.update(thread.id, { folder_id }).then(closeDialog, setError);
  return (
    <Dialog title={_("Move to folder")}>
      <div class="choices">
        {[{ id: null, name: _("No folder") }, ...threads.folders.value].map(({ id, name }) => (
          <button key={id} type="button" class="row" aria-pressed={id === thread.folder_id} onClick={() => move(id)}>
            <Icon of={id ? FolderIcon : Inbox} />
            <span class="grow">{name}</span>
            {id === thread.folder_id && <Icon of={Check} />}
          </button>
        ))}
        <button type="button" class="row" onClick={() => showDialog(<FolderDialog thread={thread} />)}>
          <Icon of={FolderPlus} />
          {_("New folder")}
        </button>
      </div>
      <Failure error={error} />
    </Dialog>
  );
}
