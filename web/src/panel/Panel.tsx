// The panel beside the thread, or over it on a phone.

import { X } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { Modal } from "../controls/Dialog.tsx";
import { IconButton } from "../controls/Icon.tsx";
import { Styled } from "../tools/styled.tsx";
import { _ } from "../translation.ts";
import css from "./panel.css";
import { isPanelOpen, useSections } from "./sections.tsx";

export function Panel({ isNarrow }: { isNarrow: boolean }) {
  const aside = useRef<HTMLElement>(null);
  const label = _("This chat's settings");
  useEffect(() => aside.current?.focus(), []);
  const close = () => {
    aside.current?.closest(".frame")?.querySelector<HTMLElement>(".show-panel")?.focus();
    isPanelOpen.value = false;
  };
  const closeOnEscape = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    close();
  };
  const content = (
    <Styled css={css} class="panel">
      <aside ref={aside} aria-label={label} tabIndex={-1} onKeyDown={closeOnEscape}>
        <div class="bar">
          <strong class="grow">{label}</strong>
          <IconButton icon={X} label={_("Close")} onClick={close} />
        </div>
        {useSections().map(({ title, View }) => (
          <section key={title()}>
            <h2>{title()}</h2>
            <View />
          </section>
        ))}
      </aside>
    </Styled>
  );
  return isNarrow ? (
    <Modal label={label} class="drawer from-end" onClose={close}>
      {content}
    </Modal>
  ) : (
    content
  );
}
