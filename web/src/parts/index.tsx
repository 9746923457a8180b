// Which component shows each type of part. A new type is one file and one line here.

import type { Message, Part } from "@koinon/sdk";
import type { ComponentType } from "preact";
import { lazy } from "../controls/lazy.tsx";
import { isLookup } from "../sources/lookups.ts";
import { ReasoningPart } from "./ReasoningPart.tsx";
import { StatusPart } from "./StatusPart.tsx";
import { TextPart } from "./TextPart.tsx";

export interface PartProps<Type extends Part["type"]> {
  part: Extract<Part, { type: Type }>;
  message: Message;
  /** The part may still grow. */
  isLive: boolean;
}

const Retrieved = lazy(async () => (await import("../sources/Retrieved.tsx")).Retrieved);

const VIEWS: { [Type in Part["type"]]?: ComponentType<PartProps<Type>> } = {
  text: TextPart,
  reasoning: ReasoningPart,
  status: StatusPart,
  seal: lazy<PartProps<"seal">>(async () => (await import("../sources/SealedAnswer.tsx")).SealedAnswer),
  tool_call: lazy(async () => (await import("../tools/ToolCallPart.tsx")).ToolCallPart),
};

/** A citation shows at its mark in the text. A type from a newer server shows nothing. */
export function PartView(props: PartProps<Part["type"]>) {
  const { part, message } = props;
  if (isLookup(part)) return part === message.parts.find(isLookup) ? <Retrieved message={message} /> : null;
  const View = VIEWS[part.type] as ComponentType<typeof props> | undefined;
  return View ? <View {...props} /> : null;
}
