// The box in which a message is written. It grows with its text, and Enter sends.

import type { RefObject, TargetedKeyboardEvent } from "preact";
import { useLayoutEffect } from "preact/hooks";

interface Props {
  box: RefObject<HTMLTextAreaElement | null>;
  label: string;
  placeholder?: string;
  value: string;
  onChange(value: string): void;
  onSend(): void;
  onKey?(event: KeyboardEvent): void;
}

/** On a touch screen Enter makes a new line, and focus would raise the keyboard over the answer. */
export const hasKeyboard = () => !matchMedia("(pointer: coarse)").matches;

export function TextBox({ box, label, placeholder, value, onChange, onSend, onKey }: Props) {
  useLayoutEffect(() => {
    if (!box.current || CSS.supports("field-sizing", "content")) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [value]);

  const onKeyDown = (event: TargetedKeyboardEvent<HTMLTextAreaElement>) => {
    // Safari ends a composition before its Enter arrives, and marks that key only with code 229.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key !== "Enter" || event.shiftKey || !(hasKeyboard() || event.ctrlKey || event.metaKey)) {
      return onKey?.(event);
    }
    event.preventDefault();
    onSend();
  };

  return (
    <textarea
      ref={box}
      rows={1}
      dir="auto"
      aria-label={label}
      placeholder={placeholder}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}
