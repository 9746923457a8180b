// The words of a reply.

import { CitedText } from "../sources/CitedText.tsx";
import { isSealed } from "../sources/references.ts";
import type { PartProps } from "./index.tsx";

export function TextPart({ part, message, isLive }: PartProps<"text">) {
  // The seal shows a verified answer, once it has been checked.
  return isSealed(message) ? null : <CitedText text={part.text} message={message} isLive={isLive} />;
}
