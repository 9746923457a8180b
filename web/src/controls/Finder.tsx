// A search box over a list of results, which the arrow keys walk through.

import { Search } from "lucide";
import type { ComponentChild } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { useLoaded } from "../state/loading.ts";
import { Icon } from "./Icon.tsx";
import { Failure } from "./Notice.tsx";

interface Props<T> {
  label: string;
  /** Shown when nothing is found. */
  nothing(words: string): string;
  find(words: string): Promise<T[]>;
  draw(result: T): ComponentChild;
  /** With this, several results can be picked. */
  isPicked?(result: T): boolean;
  onPick(result: T): void;
}

const PAUSE_MS = 120;

export function Finder<T>({ label, nothing, find, draw, isPicked, onPick }: Props<T>) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(0);
  const words = typed.trim();
  const { value: results = [], error, isCurrent } = useLoaded(() => find(words), words, words ? PAUSE_MS : 0);
  useEffect(() => list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active]);

  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: results.length - 1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing) return;
    event.preventDefault();
    const result = results[active];
    if (event.key !== "Enter") setActive((active + step) % results.length || 0);
    else if (result && isCurrent) onPick(result);
  };

  return (
    <div class="finder">
      <div class="finder-box">
        <Icon of={Search} />
        <input
          role="combobox"
          autocomplete="off"
          maxLength={200}
          aria-label={label}
          aria-controls={id}
          aria-expanded={results.length > 0}
          aria-activedescendant={results[active] ? `${id}-${active}` : undefined}
          placeholder={label}
          value={typed}
          onKeyDown={onKeyDown}
          onInput={(event) => {
            setTyped(event.currentTarget.value);
            setActive(0);
          }}
        />
      </div>
      <div
        ref={list}
        id={id}
        role="listbox"
        aria-label={label}
        aria-multiselectable={Boolean(isPicked)}
        aria-busy={!isCurrent}
        hidden={!results.length}
      >
        {results.map((result, index) => (
          <button
            key={index}
            id={`${id}-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            class={index === active ? "row is-active" : "row"}
            aria-selected={isPicked ? isPicked(result) : index === active}
            onPointerMove={() => setActive(index)}
            onClick={() => onPick(result)}
          >
            {draw(result)}
          </button>
        ))}
      </div>
      <p class="hint" role="status">
        {isCurrent && !error && !results.length && nothing(words)}
      </p>
      <Failure error={error} />
    </div>
  );
}
