// A decorative icon, and a button that shows nothing else.

import type { IconNode } from "lucide";
import { type ButtonHTMLAttributes, h } from "preact";

export function Icon({ of }: { of: IconNode }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

export function IconButton({ icon, label, ...rest }: { icon: IconNode; label: string } & ButtonHTMLAttributes) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} {...rest}>
      <Icon of={icon} />
    </button>
  );
}
