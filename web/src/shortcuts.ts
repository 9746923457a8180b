// The keyboard shortcuts: how each is written, and which one a key press is.

const [command, shift] = /Mac|iPhone|iPad/.test(navigator.userAgent) ? ["⌘", "⇧"] : ["Ctrl+", "Shift+"];

export const SHORTCUTS = {
  newChat: `${command}${shift}O`,
  search: `${command}K`,
  sidebar: `${command}${shift}S`,
  help: `${command}/`,
};

export type Shortcut = keyof typeof SHORTCUTS | "stop" | "compose";

export function shortcutOf(event: KeyboardEvent): Shortcut | undefined {
  if (event.defaultPrevented || event.isComposing || event.altKey) return undefined;
  if (event.key === "Escape") return event.shiftKey ? "compose" : "stop";
  if (!event.ctrlKey && !event.metaKey) return undefined;
  // Some layouts need Shift for the slash.
  if (event.key === "/") return "help";
  const keys: Record<string, Shortcut> = event.shiftKey ? { o: "newChat", s: "sidebar" } : { k: "search" };
  return keys[event.key.toLowerCase()];
}
