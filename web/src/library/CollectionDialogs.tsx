// Makes, changes and deletes a collection.

import type { Collection } from "@koinon/sdk";
import { useState } from "preact/hooks";
import { Dialog } from "../controls/Dialog.tsx";
import { _ } from "../translation.ts";
import { readersOf } from "./Access.tsx";
import { useShelves } from "./shelves.ts";

const INTERNAL = 25;

/** The options of a `select`: each collection that can be written to, by its path. */
export function Destinations({ outside }: { outside?: string }) {
  const paths = useShelves().tree.value.map(({ collection, above }) => ({
    ...collection,
    path: [...above, collection],
  }));
  return (
    <>
      {paths
        .filter(({ can_edit, path }) => can_edit && !path.some(({ id }) => id === outside))
        .map(({ id, path }) => (
          <option key={id} value={id}>
            {path.map(({ name }) => name).join(" / ")}
          </option>
        ))}
    </>
  );
}

export function CollectionDialog({ existing, parent }: { existing?: Collection; parent?: string }) {
  const shelves = useShelves();
  const [fields, setFields] = useState({
    name: existing?.name ?? "",
    description: existing?.description ?? "",
    parent: existing?.parent ?? parent ?? null,
    teams: existing?.teams ?? [],
    privacy_level: existing?.privacy_level ?? INTERNAL,
  });
  const set = (changes: Partial<typeof fields>) => setFields((was) => ({ ...was, ...changes }));
  const inherited = readersOf(shelves, fields.parent);
  const floor = shelves.place(fields.parent)?.collection.effective_privacy_level ?? 0;

  const save = async () => {
    if (!existing) return shelves.go((await shelves.create(fields)).id);
    const changes = { ...fields, expected_revision: existing.revision };
    await shelves.client.library.updateCollection(shelves.space, existing.id, changes).finally(() => {
      return shelves.loadCollections();
    });
  };

  return (
    <Dialog
      title={existing ? _("Name, place and access") : _("New collection")}
      action={existing ? _("Save") : _("Create")}
      onSubmit={save}
    >
      <label>
        {_("Name")}
        <input
          required
          pattern=".*\S.*"
          value={fields.name}
          onInput={(event) => set({ name: event.currentTarget.value })}
        />
      </label>
      <label>
        {_("Description")}
        <input
          maxLength={1000}
          value={fields.description}
          onInput={(event) => set({ description: event.currentTarget.value })}
        />
      </label>
      <div class="fields">
        <label>
          {_("Inside")}
          <select value={fields.parent ?? ""} onChange={(event) => set({ parent: event.currentTarget.value || null })}>
            <option value="">{_("Library")}</option>
            <Destinations outside={existing?.id} />
          </select>
        </label>
        <label>
          {_("Privacy level")}
          <input
            type="number"
            required
            min={0}
            max={100}
            defaultValue={fields.privacy_level}
            onInput={(event) => set({ privacy_level: Number(event.currentTarget.value) })}
          />
        </label>
      </div>
      <small class="note">
        {_("Only models of this privacy level or higher are sent its text.")}{" "}
        {floor > fields.privacy_level
          ? _("An outer collection is stricter, so %(level)s applies.", { level: floor })
          : _("Internal is 25.")}
      </small>
      <fieldset>
        <legend>{_("Teams that may read it")}</legend>
        {shelves.teams.value.map(({ id, name }) => {
          const grantor = inherited.find(({ team }) => team.id === id)?.grantor;
          const others = fields.teams.filter((other) => other !== id);
          return (
            <label key={id} class="tick">
              <input
                type="checkbox"
                checked={Boolean(grantor) || fields.teams.includes(id)}
                disabled={Boolean(grantor)}
                onChange={(event) => set({ teams: event.currentTarget.checked ? [...others, id] : others })}
              />
              <span>
                {name} {grantor && <small>{_("from %(name)s", { name: grantor.name })}</small>}
              </span>
            </label>
          );
        })}
        {!inherited.length && !fields.teams.length && (
          <small>{_("Until a team may read it, no answer can use it.")}</small>
        )}
      </fieldset>
    </Dialog>
  );
}

export function DeleteCollectionDialog({ id, name = "", parent }: Collection) {
  const shelves = useShelves();
  const title = _("Delete “%(name)s”?", { name });
  if (shelves.inside(id).length) {
    return (
      <Dialog title={title}>
        <p>{_("First move or delete the collections inside it.")}</p>
      </Dialog>
    );
  }
  const remove = async () => {
    await shelves.client.library.deleteCollection(shelves.space, id);
    shelves.go(parent ?? undefined);
    await shelves.loadCollections();
  };
  return (
    <Dialog title={title} action={_("Delete")} isDangerous onSubmit={remove}>
      <p>{_("All its files go with it, and answers that cite them can no longer open them. This cannot be undone.")}</p>
    </Dialog>
  );
}
