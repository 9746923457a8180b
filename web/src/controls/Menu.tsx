// A button that opens a menu, with the keys that menus are expected to have.

import { Check, type IconNode } from "lucide";
import type { ComponentChildren, TargetedKeyboardEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./Icon.tsx";

interface MenuProps {
  label: string;
  /** An icon, which `label` then names, or content that speaks for itself. */
  icon?: IconNode;
  face?: ComponentChildren;
  class?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

export function Menu({ label, icon, face, class: className = "icon-button", disabled, children }: MenuProps) {
  const button = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);
  const items = () => [...(menu.current?.querySelectorAll<HTMLElement>("[role^=menuitem]") ?? [])];

  useLayoutEffect(() => {
    if (!button.current || !menu.current) return;
    // As the menu's invoker, the button does not count as a click outside it.
    button.current.popoverTargetElement = menu.current;
    menu.current.showPopover();
    place(menu.current, button.current.getBoundingClientRect());
    items()[0]?.focus();
  }, [isOpen]);

  const close = () => {
    button.current?.focus();
    setOpen(false);
  };

  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>) => {
    const all = items();
    const at = all.indexOf(event.target as HTMLElement);
    const next = { ArrowDown: (at + 1) % all.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (next !== undefined) all.at(next)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
    else return;
    event.preventDefault();
  };

  return (
    <>
      <button
        type="button"
        ref={button}
        class={className}
        aria-label={icon && label}
        title={icon && label}
        aria-haspopup="menu"
        aria-expanded={isOpen}
        disabled={disabled}
        onClick={(event) => {
          event.preventDefault();
          setOpen(!isOpen);
        }}
      >
        {icon ? <Icon of={icon} /> : face}
      </button>
      {isOpen && (
        <div
          ref={menu}
          class="menu"
          popover="auto"
          role="menu"
          aria-label={label}
          onToggle={(event) => event.newState === "closed" && setOpen(false)}
          onKeyDown={onKeyDown}
          onClickCapture={() => button.current?.focus()}
          onClick={() => setOpen(false)}
        >
          {children}
        </div>
      )}
    </>
  );
}

/** Below the button and along its left edge, unless the window ends first. */
function place(menu: HTMLElement, button: DOMRect): void {
  const gap = 6;
  const { offsetWidth: width, offsetHeight: height } = menu;
  const left = button.left + width + gap > innerWidth ? button.right - width : button.left;
  const top = button.bottom + height + 2 * gap > innerHeight ? button.top - height - gap : button.bottom + gap;
  menu.style.left = `${Math.max(left, gap)}px`;
  menu.style.top = `${Math.max(top, gap)}px`;
}

interface ItemProps {
  icon?: IconNode;
  href?: string;
  onSelect?(): void;
  /** For one of a set of choices, or with `isSwitch` for a setting of its own. */
  checked?: boolean;
  isSwitch?: boolean;
  isDangerous?: boolean;
  hint?: string;
  children: ComponentChildren;
}

export function MenuItem({ icon, href, onSelect, checked, isSwitch, isDangerous, hint, children }: ItemProps) {
  const Tag = (href ? "a" : "button") as "button";
  const role = checked === undefined ? "menuitem" : isSwitch ? "menuitemcheckbox" : "menuitemradio";
  return (
    <Tag
      {...(href ? { href } : { type: "button" })}
      class={isDangerous ? "dangerous" : undefined}
      role={role}
      aria-checked={checked}
      tabIndex={-1}
      onClick={onSelect}
    >
      {icon && <Icon of={icon} />}
      <span class="grow">
        {children}
        {hint && <small>{hint}</small>}
      </span>
      {isSwitch ? <span class="switch" /> : checked && <Icon of={Check} />}
    </Tag>
  );
}
