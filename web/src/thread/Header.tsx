// The bar above the thread: who answers, the title, and the thread's options.

import { ChevronDown, Ellipsis, Info, PanelLeft, SquarePen } from "lucide";
import { useEffect } from "preact/hooks";
import { Icon, IconButton } from "../controls/Icon.tsx";
import { Menu, MenuItem } from "../controls/Menu.tsx";
import { ThreadActions } from "../sidebar/ThreadActions.tsx";
import { useSession } from "../state/session.ts";
import { _ } from "../translation.ts";

export function Header({ onShowSidebar }: { onShowSidebar?(): void }) {
  const session = useSession();
  const thread = session.thread.value;
  const { showsSystemMessages } = session.preferences;
  const title = thread?.title || _("New chat");
  const organisation = session.tenant.value?.name;
  useEffect(() => {
    if (session.settings.isPage) document.title = `${title} · ${organisation}`;
  }, [title, organisation]);

  return (
    <header class="bar">
      {onShowSidebar && (
        <IconButton
          icon={PanelLeft}
          label={_("Show sidebar")}
          class="icon-button show-sidebar"
          onClick={onShowSidebar}
        />
      )}
      <RecipientPicker />
      <h1 class={thread ? "grow" : "visually-hidden"}>{title}</h1>
      <span class="end">
        {onShowSidebar && <IconButton icon={SquarePen} label={_("New chat")} onClick={() => session.router.go({})} />}
        <Menu label={_("Options")} icon={Ellipsis}>
          {thread && <ThreadActions thread={thread} />}
          {thread && <hr />}
          <MenuItem
            icon={Info}
            isSwitch
            checked={showsSystemMessages.value}
            onSelect={() => {
              showsSystemMessages.value = !showsSystemMessages.value;
            }}
          >
            {_("System and context messages")}
          </MenuItem>
        </Menu>
      </span>
    </header>
  );
}

function RecipientPicker() {
  const session = useSession();
  const { experience, isAgent, isStandard } = session.recipient.value;
  const experiences = session.options.value?.experiences ?? [];
  const name = experience?.name ?? (isStandard ? _("Standard chat") : isAgent ? _("Agent") : _("Choose an experience"));
  const pick = (id?: string) => session.router.go({ experience: id });
  const face = (
    <>
      <span>{name}</span>
      <Icon of={ChevronDown} />
    </>
  );
  return (
    <Menu label={_("Who answers")} class="picker" face={face}>
      <MenuItem checked={isStandard} hint={_("Your organisation's general assistant")} onSelect={() => pick()}>
        {_("Standard chat")}
      </MenuItem>
      {experiences.map(({ id, name, description }) => (
        <MenuItem key={id} checked={id === experience?.id} hint={description} onSelect={() => pick(id)}>
          {name}
        </MenuItem>
      ))}
    </Menu>
  );
}
