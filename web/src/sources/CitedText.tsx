// Markdown whose marks are shown as badges.

import { citationsOf, type Message } from "@koinon/sdk";
import type { Token } from "markdown-it";
import { useCallback, useRef } from "preact/hooks";
import { Annotation, Markdown } from "../markdown/Markdown.tsx";
import { Badge } from "./Badge.tsx";
import { withBadges } from "./marks.tsx";

export function CitedText({ text, message, isLive }: { text: string; message: Message; isLive: boolean }) {
  // A citation arrives before its mark, so a block that has been drawn never has to be drawn again.
  const latest = useRef(message);
  latest.current = message;
  const annotate = useCallback((block: Token[]) => {
    if (!block.some(({ content }) => content.includes("⟦"))) return block;
    const citations = citationsOf(latest.current);
    return withBadges(block, citations, (citation) => <Badge citation={citation} runId={message.run_id} />);
  }, []);
  return (
    <Annotation.Provider value={annotate}>
      <Markdown text={text} isLive={isLive} />
    </Annotation.Provider>
  );
}
