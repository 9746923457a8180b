// The items on show, each with its state, and what can be done with several at once.

import type { Item } from "@koinon/sdk";
import { CircleAlert, CircleCheck, CircleDashed, CircleHelp, LoaderCircle, PencilLine, X } from "lucide";
import { showDialog } from "../controls/Dialog.tsx";
import { Icon, IconButton } from "../controls/Icon.tsx";
import { iconOf, sizeOf } from "../files/describing.ts";
import { _, dateOf } from "../translation.ts";
import { DeleteDialog, ItemMenu, MoveDialog, mayEdit } from "./ItemActions.tsx";
import { ItemSheet } from "./ItemSheet.tsx";
import { useShelves } from "./shelves.ts";

export function ItemState({ item }: { item: Item }) {
  const state = item.state === "ready" && item.draft ? "draft" : item.state;
  const { icon, word } = {
    queued: { icon: CircleDashed, word: _("Queued") },
    reading: { icon: LoaderCircle, word: _("Reading…") },
    needs_input: { icon: CircleHelp, word: _("Needs you") },
    ready: { icon: CircleCheck, word: _("Ready") },
    draft: { icon: PencilLine, word: _("Draft") },
    failed: { icon: CircleAlert, word: _("Failed") },
  }[state];
  return (
    <span class="state" data-state={state}>
      <Icon of={icon} />
      {word}
    </span>
  );
}

export function ItemTable() {
  const shelves = useShelves();
  const { listing } = shelves;
  const items = listing.items.value;
  const editable = items.filter((item) => mayEdit(shelves, item));
  const selected = new Set(listing.selected.value);
  const select = (ids: string[]) => {
    listing.selected.value = ids;
  };
  return (
    <div>
      <table class="items">
        <thead>
          <tr>
            <th class="pick">
              <input
                type="checkbox"
                aria-label={_("Select all")}
                disabled={!editable.length}
                checked={selected.size > 0 && selected.size === editable.length}
                onChange={(event) => select(event.currentTarget.checked ? editable.map(({ id }) => id) : [])}
              />
            </th>
            <th>{_("Name")}</th>
            <th class="status">{_("State")}</th>
            <th class="size">{_("Size")}</th>
            <th class="changed">{_("Changed")}</th>
            <td class="more" />
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <Row key={item.id} item={item} isSelected={selected.has(item.id)} />
          ))}
        </tbody>
      </table>
      {listing.next.value && (
        <button type="button" class="load-more" onClick={() => shelves.attempt(listing.loadMore())}>
          {_("Show more")}
        </button>
      )}
      {selected.size > 0 && <Selection items={items.filter(({ id }) => selected.has(id))} onClear={() => select([])} />}
    </div>
  );
}

function Row({ item, isSelected }: { item: Item; isSelected: boolean }) {
  const shelves = useShelves();
  const { selected } = shelves.listing;
  const { id, name, error, warning } = item;
  const where = !shelves.openId.value && shelves.place(item.collection_id)?.collection.name;
  const toggle = () => {
    selected.value = isSelected ? selected.value.filter((other) => other !== id) : [...selected.value, id];
  };
  return (
    <tr class={isSelected ? "is-selected" : undefined}>
      <td class="pick">
        {mayEdit(shelves, item) && (
          <input type="checkbox" aria-label={_("Select %(name)s", { name })} checked={isSelected} onChange={toggle} />
        )}
      </td>
      <td>
        <button type="button" class="title" onClick={() => showDialog(<ItemSheet item={item} />)}>
          <Icon of={iconOf(item.kind)} />
          <span class="grow">
            {name}
            {where && <small>{where}</small>}
            {error && <small class="error">{error.detail}</small>}
            {warning && <small class="warning">{_("Found by keywords only")}</small>}
          </span>
        </button>
      </td>
      <td>
        <ItemState item={item} />
      </td>
      <td class="size">{sizeOf(item.revision.size)}</td>
      <td class="changed">{dateOf(item.updated_at)}</td>
      <td class="more">
        <ItemMenu item={item} />
      </td>
    </tr>
  );
}

function Selection({ items, onClear }: { items: Item[]; onClear(): void }) {
  const shelves = useShelves();
  const draft = !items.some((item) => item.draft);
  const button = (label: string, onClick: () => unknown) => (
    <button type="button" class="text-button" onClick={onClick}>
      {label}
    </button>
  );
  return (
    <div class="selection">
      <strong role="status">{_("Selected: %(count)s", { count: items.length })}</strong>
      {button(draft ? _("Make draft") : _("Publish"), () => shelves.attempt(shelves.listing.change(items, { draft })))}
      {button(_("Move"), () => showDialog(<MoveDialog items={items} />))}
      {button(_("Delete"), () => showDialog(<DeleteDialog items={items} />))}
      <IconButton icon={X} label={_("Clear the selection")} onClick={onClear} />
    </div>
  );
}
