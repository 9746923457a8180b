// Dragging a thread to a folder, or out of one.

import { useState } from "preact/hooks";
import { useSession } from "../state/session.ts";

const THREAD = "application/x-koinon-thread";

export const dragOf = (threadId: string) => ({
  onDragStart: (event: DragEvent) => event.dataTransfer?.setData(THREAD, threadId),
});

/** The attributes of an element that takes threads into a folder, or with null out of any. */
export function useDropInto(folder_id: string | null) {
  const session = useSession();
  const [isOver, setOver] = useState(false);
  return {
    class: isOver ? "drop is-over" : "drop",
    onDragOver(event: DragEvent) {
      if (!event.dataTransfer?.types.includes(THREAD)) return;
      event.preventDefault();
      setOver(true);
    },
    onDragLeave: () => setOver(false),
    onDrop(event: DragEvent) {
      event.preventDefault();
      setOver(false);
      const thread = session.threads.get(event.dataTransfer?.getData(THREAD));
      if (!thread || thread.folder_id === folder_id) return;
      if (folder_id) session.expand(folder_id);
      void session.attempt(session.threads.update(thread.id, { folder_id }));
    },
  };
}
