// Turns what was typed into a form's answer, and checks it as the server will.

import { format, type Schema, Validator } from "@cfworker/json-schema";
import type { Card, Control } from "@koinon/sdk";
import { _ } from "../translation.ts";

const MAX_ANSWER_BYTES = 32 * 1024;

// The controls check these two with the server's own patterns, which also allow non-ASCII letters.
delete format.uri;
delete format.email;

/** What a control holds: text, or the JSON of an option, or of a list of them. */
export type Typed = Record<string, string>;
export const keyOf = (control: Control) => control.path.join("/");

export class Unfit extends Error {
  constructor(
    message: string,
    readonly control?: Control,
  ) {
    super(message);
  }
}

const holdsJson = ({ type }: Control) => ["yes_no", "dropdown", "choices", "json", "number"].includes(type);

export function typedIn(control: Control, typed: Typed): string {
  if (Object.hasOwn(typed, keyOf(control))) return typed[keyOf(control)] ?? "";
  if (control.default === null) return "";
  return holdsJson(control) ? JSON.stringify(control.default) : String(control.default);
}

function read(control: Control, text: string): unknown {
  if (!holdsJson(control)) return text;
  try {
    return control.type === "number" ? Number(text) : JSON.parse(text);
  } catch {
    throw new Unfit(_("This is not valid JSON."), control);
  }
}

function put(within: unknown, [name, ...rest]: string[], value: unknown): unknown {
  if (name === undefined) return value;
  const outer = (within ?? {}) as Record<string, unknown>;
  return { ...outer, [name]: put(Object.hasOwn(outer, name) ? outer[name] : undefined, rest, value) };
}

/** An empty control is left out. Throws `Unfit`, since an answer that the server refuses cannot be given again. */
export function answerOf({ controls, answer_schema }: Card, typed: Typed): unknown {
  let answer: unknown = {};
  for (const control of controls) {
    const text = typedIn(control, typed).trim() || (control.type === "choices" && control.required ? "[]" : "");
    if (text) answer = put(answer, control.path, read(control, text));
    else if (control.required) throw new Unfit(_("Fill in this field."), control);
  }
  if (new Blob([JSON.stringify(answer)]).size > MAX_ANSWER_BYTES) {
    throw new Unfit(_("The answer is too long. Shorten it and send it again."));
  }
  const fault = new Validator(structuredClone(answer_schema) as Schema, "2020-12").validate(answer).errors.at(-1);
  if (!fault) return answer;
  const place = `${decodeURIComponent(fault.instanceLocation)}/`;
  const control = controls.find((control) => place.startsWith(`#/${keyOf(control)}/`));
  throw new Unfit(_("This does not fit the form: %(cause)s", { cause: fault.error }), control);
}
