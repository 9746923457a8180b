// Which component shows each type of part. A new type is one file and one line here.

import type { Message, Part } from "@koinon/sdk";
import type { ComponentType } from "preact";
import { lazy } from "../controls/lazy.tsx";
import { ReasoningPart } from "./ReasoningPart.tsx";
import { StatusPart } from "./StatusPart.tsx";
import { TextPart } from "./TextPart.tsx";

export interface PartProps<Type extends Part["type"]> {
  part: Extract<Part, { type: Type }>;
  message: Message;
  /** The part may still grow. */
  isLive: boolean;
}

const VIEWS: { [Type in Part["type"]]: ComponentType<PartProps<Type>> } = {
  text: TextPart,
  reasoning: ReasoningPart,
  status: StatusPart,
  tool_call: lazy(async () => (await import("../tools/ToolCallPart.tsx")).ToolCallPart),
};

/** A type from a newer server shows nothing. */
export function PartView(props: PartProps<Part["type"]>) {
  const View = VIEWS[props.part.type] as ComponentType<typeof props> | undefined;
  return View ? <View {...props} /> : null;
}
