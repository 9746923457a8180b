// What an editor can do with items: the menu, and the dialogs that it opens.

import type { Item } from "@koinon/sdk";
import { CircleCheck, Download, Ellipsis, FileUp, FolderInput, Pencil, PencilLine, RefreshCw, Trash2 } from "lucide";
import { useState } from "preact/hooks";
import { Dialog, showDialog } from "../controls/Dialog.tsx";
import { Menu, MenuItem } from "../controls/Menu.tsx";
import { chooseFiles } from "../files/dropping.ts";
import { _ } from "../translation.ts";
import { Access } from "./Access.tsx";
import { Destinations } from "./CollectionDialogs.tsx";
import { type Shelves, useShelves } from "./shelves.ts";

export const mayEdit = (shelves: Shelves, item: Item) => shelves.place(item.collection_id)?.collection.can_edit;

export function ItemMenu({ item }: { item: Item }) {
  const shelves = useShelves();
  const { client, space, listing, uploads } = shelves;
  const retry = async () => listing.put([await client.library.retry(space, item.id)]);
  const replace = () => chooseFiles({}, ([file]) => file && uploads.replace(item, file));
  return (
    <Menu label={_("Options for %(name)s", { name: item.name })} icon={Ellipsis}>
      <MenuItem icon={Download} href={client.library.originalUrl(space, item.id, { download: true })}>
        {_("Download")}
      </MenuItem>
      {mayEdit(shelves, item) && (
        <>
          {item.state === "failed" && (
            <MenuItem icon={RefreshCw} onSelect={() => shelves.attempt(retry())}>
              {_("Try again")}
            </MenuItem>
          )}
          <MenuItem
            icon={item.draft ? CircleCheck : PencilLine}
            onSelect={() => shelves.attempt(listing.change([item], { draft: !item.draft }))}
          >
            {item.draft ? _("Publish") : _("Make draft")}
          </MenuItem>
          <MenuItem icon={FileUp} hint={_("The earlier version is kept.")} onSelect={replace}>
            {_("Replace the file")}
          </MenuItem>
          <MenuItem icon={Pencil} onSelect={() => showDialog(<EditDialog item={item} />)}>
            {_("Edit the details")}
          </MenuItem>
          <MenuItem icon={FolderInput} onSelect={() => showDialog(<MoveDialog items={[item]} />)}>
            {_("Move")}
          </MenuItem>
          <hr />
          <MenuItem icon={Trash2} isDangerous onSelect={() => showDialog(<DeleteDialog items={[item]} />)}>
            {_("Delete")}
          </MenuItem>
        </>
      )}
    </Menu>
  );
}

function EditDialog({ item }: { item: Item }) {
  const { listing } = useShelves();
  const [fields, setFields] = useState({ name: item.name, source_url: item.source_url, external_id: item.external_id });
  const bind = (field: keyof typeof fields) => ({
    value: fields[field],
    onInput: (event: Event) => setFields({ ...fields, [field]: (event.target as HTMLInputElement).value }),
  });
  return (
    <Dialog title={_("Edit the details")} action={_("Save")} onSubmit={() => listing.change([item], fields)}>
      <label>
        {_("Name")}
        <input required maxLength={255} {...bind("name")} />
      </label>
      <label>
        {_("Where it came from")}
        <input type="url" placeholder="https://" {...bind("source_url")} />
      </label>
      <label>
        {_("External id")}
        <input maxLength={500} {...bind("external_id")} />
        <small>{_("An upload to this collection with the same id replaces this file.")}</small>
      </label>
    </Dialog>
  );
}

export function MoveDialog({ items }: { items: Item[] }) {
  const shelves = useShelves();
  const [collection_id, setDestination] = useState(items[0]?.collection_id ?? "");
  const destination = shelves.place(collection_id)?.collection;
  return (
    <Dialog title={_("Move")} action={_("Move")} onSubmit={() => shelves.listing.change(items, { collection_id })}>
      <label>
        {_("To")}
        <select value={collection_id} onChange={(event) => setDestination(event.currentTarget.value)}>
          <Destinations />
        </select>
      </label>
      {destination && <Access collection={destination} />}
      <small>{_("These readers and this level apply at once.")}</small>
    </Dialog>
  );
}

export function DeleteDialog({ items }: { items: Item[] }) {
  const { client, space, listing } = useShelves();
  const [left] = useState(() => new Set(items));
  const remove = async () => {
    for (const item of left) {
      await client.library.deleteItem(space, item.id);
      left.delete(item);
      listing.put([], [item]);
    }
  };
  const title =
    items.length > 1
      ? _("Delete %(count)s files?", { count: items.length })
      : _("Delete “%(name)s”?", { name: items[0]?.name ?? "" });
  return (
    <Dialog title={title} action={_("Delete")} isDangerous onSubmit={remove}>
      <p>{_("Every revision goes, and answers can no longer open what they cited. This cannot be undone.")}</p>
    </Dialog>
  );
}
