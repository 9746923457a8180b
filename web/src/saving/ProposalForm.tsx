// What to save, and where.

import type { ProposalEdit, SavingOptions } from "@koinon/sdk";
import { useState } from "preact/hooks";
import { Failure, Notice } from "../controls/Notice.tsx";
import { useLoaded } from "../state/loading.ts";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";

interface Props {
  form: ProposalEdit;
  destinations: SavingOptions["destinations"];
  onChange(form: ProposalEdit): void;
}

export function ProposalForm({ form, destinations, onChange }: Props) {
  const set = (changes: Partial<ProposalEdit>) => onChange({ ...form, ...changes });
  if (!destinations.length) {
    return <Notice tone="warning">{_("There is no collection to save to. Make one in the Library first.")}</Notice>;
  }
  return (
    <>
      <label>
        {_("Title")}
        <input
          required
          maxLength={200}
          dir="auto"
          value={form.title}
          onInput={(event) => set({ title: event.currentTarget.value })}
        />
      </label>
      <label>
        {_("Text")}
        <textarea
          required
          rows={9}
          dir="auto"
          value={form.text}
          onInput={(event) => set({ text: event.currentTarget.value })}
        />
      </label>
      <div class="fields">
        <label>
          {_("Collection")}
          <select
            required
            value={form.collection_id}
            onChange={(event) => set({ collection_id: event.currentTarget.value, replaces_id: null })}
          >
            <option value="" disabled>
              {_("Choose a collection")}
            </option>
            {destinations.map(({ id, path }) => (
              <option key={id} value={id}>
                {path.join(" / ")}
              </option>
            ))}
          </select>
        </label>
        <Replacing key={form.collection_id} form={form} onChoose={(replaces_id) => set({ replaces_id })} />
      </div>
      <label class="tick">
        <input type="checkbox" checked={form.publish ?? false} onChange={() => set({ publish: !form.publish })} />
        <span class="grow">
          {_("Publish it now")}
          <small>{_("Otherwise it is a draft, which only editors see and no answer draws on.")}</small>
        </span>
      </label>
    </>
  );
}

/** A collection with more documents than one page holds gets a box to narrow them down. */
function Replacing({ form, onChoose }: { form: ProposalEdit; onChoose(id: string | null): void }) {
  const { client, space } = useSession();
  const { collection_id, replaces_id } = form;
  const [q, setQuery] = useState("");
  const load = async () => {
    if (!collection_id) return undefined;
    const { results, next } = await client.library.items(space, collection_id, { q, limit: 200 });
    if (replaces_id && !results.some(({ id }) => id === replaces_id)) {
      results.unshift(await client.library.item(space, replaces_id));
    }
    return { documents: results.filter(({ kind }) => kind === "document"), isLong: Boolean(next || q) };
  };
  const { value, error } = useLoaded(load, q, q ? 200 : 0);
  return (
    <>
      <label>
        {_("Save as")}
        <select value={replaces_id ?? ""} onChange={(event) => onChoose(event.currentTarget.value || null)}>
          <option value="">{_("A new document")}</option>
          {value?.documents.map(({ id, name }) => (
            <option key={id} value={id}>
              {_("In place of “%(name)s”", { name })}
            </option>
          ))}
        </select>
      </label>
      {value?.isLong && (
        <label>
          {_("Find a document to replace")}
          <input type="search" maxLength={200} value={q} onInput={(event) => setQuery(event.currentTarget.value)} />
        </label>
      )}
      <Failure error={error} />
    </>
  );
}
