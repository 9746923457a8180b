// A short message over the page, which goes by itself.

import type { Signal } from "@preact/signals";
import { useEffect } from "preact/hooks";

export interface Toasted {
  text: string;
  isError?: boolean;
  isLasting?: boolean;
}

export function Toast({ toast }: { toast: Signal<Toasted | null> }) {
  const shown = toast.value;
  useEffect(() => {
    if (shown?.isLasting) return;
    const timer = setTimeout(
      () => {
        toast.value = null;
      },
      shown?.isError ? 8000 : 4000,
    );
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toasts" aria-live="polite">
      {shown && <p class={shown.isError ? "notice danger" : "notice"}>{shown.text}</p>}
    </div>
  );
}
