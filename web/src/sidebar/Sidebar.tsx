// The way to every thread, and to the person's account.

import { PanelLeft, SquarePen } from "lucide";
import { Logo } from "../controls/Avatar.tsx";
import { Icon, IconButton } from "../controls/Icon.tsx";
import { Link } from "../controls/Link.tsx";
import { SHORTCUTS } from "../shortcuts.ts";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";
import { AccountMenu } from "./AccountMenu.tsx";
import { RecentThreads } from "./ThreadList.tsx";

export function Sidebar({ onHide }: { onHide(): void }) {
  const session = useSession();
  return (
    <nav class="sidebar" aria-label={_("Chats")}>
      <div class="bar">
        <Logo />
        <strong class="grow">{session.tenant.value?.name}</strong>
        <IconButton icon={PanelLeft} label={_("Hide sidebar")} class="icon-button hide-sidebar" onClick={onHide} />
      </div>
      <div class="rows">
        <Link to={{}} class="row">
          <Icon of={SquarePen} />
          <span class="grow">{_("New chat")}</span>
          <span class="keys" aria-hidden="true">
            {SHORTCUTS.newChat}
          </span>
        </Link>
      </div>
      <div class="rows lists">
        <RecentThreads />
      </div>
      <div class="rows">
        <AccountMenu />
      </div>
    </nav>
  );
}
