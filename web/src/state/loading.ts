// Loads something for a component, and drops a reply that came too late to matter.

import { useEffect, useState } from "preact/hooks";

interface Loading<T> {
  /** The last value stays while the next one loads. */
  value?: T;
  error?: unknown;
  /** The inputs that `value` or `error` belongs to. */
  key?: string;
}

/** `delay` lets typing pause before a search goes out. */
export function useLoaded<T>(load: () => Promise<T>, key: string, delay = 0) {
  const [state, setState] = useState<Loading<T>>({});
  useEffect(() => {
    let isWanted = true;
    const timer = setTimeout(() => {
      load().then(
        (value) => isWanted && setState({ value, key }),
        (error) => isWanted && setState({ error, key }),
      );
    }, delay);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key]);
  return { value: state.value, error: state.error, isCurrent: state.key === key };
}
