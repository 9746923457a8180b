// Lists the keyboard shortcuts.

import { Dialog } from "../controls/Dialog.tsx";
import { SHORTCUTS } from "../shortcuts.ts";
import { _ } from "../translation.ts";

export function ShortcutsDialog() {
  const rows = [
    [_("New chat"), SHORTCUTS.newChat],
    [_("Search chats"), SHORTCUTS.search],
    [_("Stop the answer"), "Esc"],
    [_("Send"), "Enter"],
    [_("New line"), "Shift+Enter"],
    [_("Go to the message box"), "Shift+Esc"],
    [_("Show or hide the sidebar"), SHORTCUTS.sidebar],
    [_("Keyboard shortcuts"), SHORTCUTS.help],
  ];
  return (
    <Dialog title={_("Keyboard shortcuts")}>
      <dl class="shortcuts">
        {rows.map(([action, keys]) => (
          <div key={action}>
            <dt>{action}</dt>
            <dd>
              <kbd>{keys}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
