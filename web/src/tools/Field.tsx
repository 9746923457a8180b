// One labelled control of a form.

import type { Control } from "@koinon/sdk";
import { useId } from "preact/hooks";
import { _ } from "../translation.ts";

const INPUT_TYPES: Record<string, string> = { phone: "tel" };
const wordFor = (option: unknown) => (typeof option === "string" ? option : JSON.stringify(option));

interface FieldProps {
  control: Control;
  value: string;
  error?: string;
  /** Shows a dropdown's options all at once. */
  asRadios?: boolean;
  /** Does not say that it is optional. */
  isQuiet?: boolean;
  onChange(value: string): void;
}

export function Field({ control, value, error, asRadios, isQuiet, onChange }: FieldProps) {
  const id = useId();
  const { type, required, options } = control;
  const label = (
    <>
      {control.label || _("Answer")}
      {!required && !isQuiet && <small> {_("(optional)")}</small>}
    </>
  );
  const note = (error || control.help) && (
    <small id={`${id}-note`} class={error ? "fault" : undefined} role={error ? "alert" : undefined}>
      {error || control.help}
    </small>
  );
  const described = { "aria-describedby": note ? `${id}-note` : undefined };

  if (type === "yes_no" || type === "choices" || asRadios) {
    const radios = asRadios
      ? options.map((option) => [JSON.stringify(option), wordFor(option)] as const)
      : Object.entries({ true: _("Yes"), false: _("No") });
    const ticked: unknown[] = type === "choices" ? JSON.parse(value || "[]") : [];
    const isTicked = (option: unknown) => ticked.some((other) => JSON.stringify(other) === JSON.stringify(option));
    const toggle = (option: unknown) => options.filter((other) => isTicked(other) !== (other === option));
    return (
      <fieldset class="field" {...described}>
        <legend>{label}</legend>
        <div class="options">
          {type !== "choices"
            ? radios.map(([json, word]) => (
                <label key={json}>
                  <input
                    type="radio"
                    name={id}
                    required={required}
                    checked={value === json}
                    onChange={() => onChange(json)}
                  />
                  {word}
                </label>
              ))
            : options.map((option, index) => (
                <label key={index}>
                  <input
                    type="checkbox"
                    checked={isTicked(option)}
                    onChange={() => onChange(JSON.stringify(toggle(option)))}
                  />
                  {wordFor(option)}
                </label>
              ))}
        </div>
        {note}
      </fieldset>
    );
  }

  const shared = {
    id,
    required,
    value,
    ...described,
    "aria-invalid": Boolean(error),
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  const isLong = type === "long_text" || type === "json";
  return (
    <div class={isLong ? "field wide" : "field"}>
      <label for={id}>{label}</label>
      {type === "dropdown" ? (
        <select {...shared}>
          <option value="">{_("Choose…")}</option>
          {options.map((option, index) => (
            <option key={index} value={JSON.stringify(option)}>
              {wordFor(option)}
            </option>
          ))}
        </select>
      ) : isLong ? (
        <textarea
          rows={3}
          dir="auto"
          placeholder={type === "json" ? "JSON" : undefined}
          {...control.limits}
          {...shared}
        />
      ) : (
        <input
          type={(INPUT_TYPES[type] ?? type) as "text"}
          placeholder={type === "url" ? "https://" : undefined}
          dir="auto"
          {...control.limits}
          {...shared}
        />
      )}
      {note}
    </div>
  );
}
