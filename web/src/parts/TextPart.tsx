// The words of a reply.

import { Markdown } from "../markdown/Markdown.tsx";
import type { PartProps } from "./index.tsx";

export function TextPart({ part, isLive }: PartProps<"text">) {
  return <Markdown text={part.text} isLive={isLive} />;
}
