// Copies to the clipboard, and shows that it did.

import { Check, Copy, type IconNode } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { _ } from "../translation.ts";
import { Icon } from "./Icon.tsx";

export interface Copied {
  text: string;
  html?: string;
}

/** Through a copy event, since `navigator.clipboard` is missing on a site served over plain HTTP. */
export function copy({ text, html }: Copied): boolean {
  const fill = (event: ClipboardEvent) => {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", text);
    if (html) event.clipboardData?.setData("text/html", html);
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

interface Props {
  label: string;
  caption?: string;
  icon?: IconNode;
  content(): Copied;
}

export function CopyButton({ label, caption, icon = Copy, content }: Props) {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    if (!isCopied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [isCopied]);
  const name = isCopied ? _("Copied") : label;
  return (
    <button type="button" class="icon-button" aria-label={name} title={name} onClick={() => setCopied(copy(content()))}>
      <Icon of={isCopied ? Check : icon} />
      {caption && (isCopied ? name : caption)}
    </button>
  );
}
