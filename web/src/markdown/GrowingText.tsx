// Text that grows by adding nodes, because rewriting a node would drop the selection inside it.

import { useRef } from "preact/hooks";

export function GrowingText({ text }: { text: string }) {
  const pieces = useRef<string[]>([]);
  const kept = [];
  let length = 0;
  for (const piece of pieces.current) {
    if (!text.startsWith(piece, length)) break;
    kept.push(piece);
    length += piece.length;
  }
  if (length < text.length) kept.push(text.slice(length));
  pieces.current = kept;
  return <>{kept}</>;
}
