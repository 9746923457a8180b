// A component whose code is fetched when it is first drawn.

import { signal } from "@preact/signals";
import type { ComponentType } from "preact";
import { _ } from "../translation.ts";

export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const loaded = signal<ComponentType<Props> | undefined>(undefined);
  let isStarted = false;
  return (props) => {
    if (!isStarted) {
      isStarted = true;
      void load()
        .catch(() => Missing)
        .then((View) => {
          loaded.value = View;
        });
    }
    const View = loaded.value;
    return View ? <View {...props} /> : null;
  };
}

/** The connection is down, or the server was upgraded and the old file is gone. */
function Missing() {
  return (
    <p class="notice warning">
      <span class="grow">{_("Part of this page could not be loaded.")}</span>
      <button type="button" class="button" onClick={() => location.reload()}>
        {_("Reload")}
      </button>
    </p>
  );
}
