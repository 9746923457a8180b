// This chat's settings, in the side panel.

import { _ } from "../translation.ts";
import { Aside } from "./Aside.tsx";
import { isPanelOpen, useSections } from "./sections.tsx";

export function Panel({ isNarrow }: { isNarrow: boolean }) {
  const close = () => {
    isPanelOpen.value = false;
  };
  return (
    <Aside label={_("This chat's settings")} opener=".show-panel" isNarrow={isNarrow} onClose={close}>
      {useSections().map(({ title, View }) => (
        <section key={title()}>
          <h2>{title()}</h2>
          <View />
        </section>
      ))}
    </Aside>
  );
}
