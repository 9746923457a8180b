// The end of a paged list: it loads the next page as it comes into view, or when pressed.

import { useEffect, useRef } from "preact/hooks";
import { useSession } from "../state/session.ts";

/** Give it a new `key` for each page, so that it looks again. */
export function LoadMore({ label, load }: { label: string; load(): Promise<unknown> }) {
  const session = useSession();
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && button.current?.click());
    if (button.current) observer.observe(button.current);
    return () => observer.disconnect();
  }, []);
  return (
    <button type="button" ref={button} class="load-more" onClick={() => session.attempt(load())}>
      {label}
    </button>
  );
}
