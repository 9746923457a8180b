// Notices files that are dragged over an element, and dropped on it.

import { useLayoutEffect, useState } from "preact/hooks";

/** True while files hover over the element. With no `onDrop` they are turned away. */
export function useDropping(find: () => Element | null | undefined, onDrop?: (data: DataTransfer) => void): boolean {
  const [isOver, setOver] = useState(false);
  useLayoutEffect(() => {
    const area = find();
    const listen = (event: Event) => {
      const { dataTransfer: data, relatedTarget, type } = event as DragEvent;
      if (!data?.types.includes("Files")) return;
      // Otherwise the browser would leave the page to show the file.
      event.preventDefault();
      if (!onDrop) data.dropEffect = "none";
      else if (type === "drop") onDrop(data);
      const isInside = type === "dragover" || (type === "dragleave" && area?.contains(relatedTarget as Node));
      setOver(Boolean(onDrop && isInside));
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"]) area?.addEventListener(type, listen, listening);
    return () => listening.abort();
  });
  return isOver;
}

export type Wanted = { multiple?: boolean; webkitdirectory?: boolean };

/** Opens the browser's own file chooser. */
export function chooseFiles(wanted: Wanted, onChosen: (files: File[]) => void): void {
  const input = Object.assign(document.createElement("input"), { type: "file" }, wanted);
  input.onchange = () => onChosen([...(input.files ?? [])]);
  input.click();
}
