// Above the composer: the sources that have been picked.

import type { Scope } from "@koinon/sdk";
import { Library, X } from "lucide";
import { showDialog } from "../controls/Dialog.tsx";
import { Icon, IconButton } from "../controls/Icon.tsx";
import { useLoaded } from "../state/loading.ts";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";
import { offered, pickedItems, SourcePicker, setChatScope } from "./SourcePicker.tsx";

export function ScopeChip({ scope, isOnce = false }: { scope: Scope; isOnce?: boolean }) {
  const session = useSession();
  const { value: names } = useLoaded(async () => {
    const [{ collections }, items] = await Promise.all([offered(session), pickedItems(session, scope)]);
    return [...collections.filter(({ id }) => scope.collection_ids?.includes(id)), ...items].map(({ name }) => name);
  }, JSON.stringify(scope));
  const clear = () => {
    if (isOnce) session.extras.questionScope.value = null;
    else void session.attempt(setChatScope(session, null));
  };
  const listed = names && (names.join(", ") || _("No sources"));
  return (
    <li class="file">
      <button type="button" class="face" title={listed} onClick={() => showDialog(<SourcePicker />)}>
        <Icon of={Library} />
        <span class="grow">
          <span class="name">{listed ?? _("Sources")}</span>
          <small>{isOnce ? _("Sources for the next question") : _("Sources for this chat")}</small>
        </span>
      </button>
      <IconButton icon={X} label={_("Stop limiting the sources")} onClick={clear} />
    </li>
  );
}
