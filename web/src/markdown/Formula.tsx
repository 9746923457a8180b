// A formula: its TeX at first, and MathML once the typesetter has loaded.

import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

const typesetter = signal<typeof import("./typesetter.ts")>();

export function Formula({ tex, display, isOpen }: { tex: string; display: boolean; isOpen: boolean }) {
  const element = useRef<HTMLSpanElement>(null);
  const loaded = typesetter.value;
  useLayoutEffect(() => {
    if (!element.current) return;
    element.current.textContent = tex;
    if (!loaded) import("./typesetter.ts").then((module) => (typesetter.value = module), console.warn);
    else if (!isOpen) loaded.typeset(tex, element.current, display);
  }, [tex, display, isOpen, loaded]);
  return <span ref={element} class={display ? "formula display" : "formula"} tabIndex={display ? 0 : undefined} />;
}
