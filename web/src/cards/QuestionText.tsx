// The words of a question. One that a layout sent is a chip, with everything that the model reads.

import { MousePointerClick } from "lucide";
import { Icon } from "../controls/Icon.tsx";
import { _ } from "../translation.ts";
import { readAction } from "./actions.ts";

const spaced = (name: string) => name.replace(/[_.-]+/g, " ");
const wordFor = (value: unknown) =>
  typeof value === "boolean" ? (value ? _("Yes") : _("No")) : typeof value === "string" ? value : JSON.stringify(value);

export function QuestionText({ text }: { text: string }) {
  const sent = readAction(text);
  if (!sent) return <>{text}</>;
  const { type, input, payload } = sent;
  const entered = input === null ? {} : typeof input === "object" ? input : { "": input };
  return (
    <span class="action-chip">
      <Icon of={MousePointerClick} />
      <strong>{spaced(type)}</strong>
      {[...Object.entries(entered), ...Object.entries(payload)].map(([name, value], index) => (
        <span key={index}>
          {name && <small>{spaced(name)} </small>}
          {wordFor(value)}
        </span>
      ))}
    </span>
  );
}
