// Who may read a collection and how private it is, counting what it inherits.

import type { Collection } from "@koinon/sdk";
import { Shield, TriangleAlert, Users } from "lucide";
import { Icon } from "../controls/Icon.tsx";
import { _ } from "../translation.ts";
import { type Shelves, useShelves } from "./shelves.ts";

/** Each team that may read it, with the outermost collection that grants that. */
export function readersOf(shelves: Shelves, id: string | null | undefined) {
  const place = shelves.place(id);
  const lineage = place ? [...place.above, place.collection] : [];
  return shelves.teams.value.flatMap((team) => {
    const grantor = lineage.find(({ teams }) => teams?.includes(team.id));
    return grantor ? { team, grantor } : [];
  });
}

export function Access({ collection, isBrief }: { collection: Collection; isBrief?: boolean }) {
  const shelves = useShelves();
  const readers = readersOf(shelves, collection.id);
  const level = collection.effective_privacy_level;
  const strictest = shelves.place(collection.id)?.above.find(({ privacy_level }) => privacy_level === level);
  const from = (other?: Collection) =>
    !isBrief && other && other !== collection && <small>{_("from %(name)s", { name: other.name })}</small>;
  return (
    <span class="tags">
      {readers.map(({ team, grantor }) => (
        <span key={team.id} class="tag" title={_("This team may read it")}>
          <Icon of={Users} />
          {team.name} {from(grantor)}
        </span>
      ))}
      {!readers.length && collection.can_edit && !collection.can_read && (
        <span class="tag warning">
          <Icon of={TriangleAlert} />
          {_("No team can read it")}
        </span>
      )}
      <span class="tag" title={_("Only models of this privacy level or higher are sent its text.")}>
        <Icon of={Shield} />
        {_("Privacy %(level)s", { level })} {level !== collection.privacy_level && from(strictest)}
      </span>
    </span>
  );
}
