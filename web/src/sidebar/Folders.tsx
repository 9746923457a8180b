// The person's folders. Each loads its threads when it is opened.

import type { Folder } from "@koinon/sdk";
import { Brain, Ellipsis, Folder as FolderIcon, FolderOpen, FolderPlus, Pencil, SquarePen, Trash2 } from "lucide";
import { useEffect } from "preact/hooks";
import { showDialog } from "../controls/Dialog.tsx";
import { Icon } from "../controls/Icon.tsx";
import { Menu, MenuItem } from "../controls/Menu.tsx";
import { FolderDialog, RemoveFolderDialog } from "../dialogs/FolderDialogs.tsx";
import { showMemory } from "../memory/opening.tsx";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";
import { useDropInto } from "./dragging.ts";
import { MoreThreads, ThreadRows } from "./ThreadList.tsx";

export function Folders() {
  const folders = useSession().threads.folders.value;
  return (
    <>
      <button type="button" class="row" onClick={() => showDialog(<FolderDialog />)}>
        <Icon of={FolderPlus} />
        {_("New folder")}
      </button>
      {folders.length > 0 && <h2>{_("Folders")}</h2>}
      {folders.map((folder) => (
        <FolderView key={folder.id} folder={folder} />
      ))}
    </>
  );
}

function FolderView({ folder }: { folder: Folder }) {
  const session = useSession();
  const { threads, router } = session;
  const { id, name } = folder;
  const isOpen = session.layout.openFolders.value.includes(id);
  const isLoaded = id in threads.next.value;
  const inside = threads.in(id);
  useEffect(() => {
    if (isOpen && !isLoaded) void session.attempt(threads.load(id, router.route.value.thread));
  }, [isOpen]);

  const startChat = () => {
    session.expand(id);
    router.go({ folder: id });
  };

  return (
    <div {...useDropInto(id)}>
      <div class="row">
        <button type="button" class="grow folder" aria-expanded={isOpen} onClick={() => session.expand(id, !isOpen)}>
          <Icon of={isOpen ? FolderOpen : FolderIcon} />
          {name}
        </button>
        <Menu label={_("Options for %(title)s", { title: name })} icon={Ellipsis}>
          <MenuItem icon={SquarePen} onSelect={startChat}>
            {_("New chat in this folder")}
          </MenuItem>
          <MenuItem icon={Pencil} onSelect={() => showDialog(<FolderDialog folder={folder} />)}>
            {_("Name and instructions")}
          </MenuItem>
          <MenuItem icon={Brain} hint={folder.memory ? _("On") : _("Off")} onSelect={() => showMemory(folder)}>
            {_("Memory")}
          </MenuItem>
          <MenuItem icon={Trash2} isDangerous onSelect={() => showDialog(<RemoveFolderDialog folder={folder} />)}>
            {_("Remove")}
          </MenuItem>
        </Menu>
      </div>
      {isOpen && (
        <div class="nested">
          <ThreadRows threads={inside} />
          <MoreThreads list={id} />
          {!inside.length && <p class="hint">{isLoaded ? _("Drag chats here.") : _("Loading…")}</p>}
        </div>
      )}
    </div>
  );
}
