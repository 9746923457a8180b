// Edits one side of a client tool: as a list of fields, or as a JSON Schema.

import { ArrowDown, ArrowUp, Braces, List, Plus, Trash2 } from "lucide";
import { useRef, useState } from "preact/hooks";
import { Icon, IconButton } from "../../controls/Icon.tsx";
import { _ } from "../../translation.ts";
import { asText, BLANK, type FormField, faultIn, identifierOf, type Side, type Views } from "./draft.ts";

interface SideProps {
  title: string;
  hint: string;
  side: Side;
  onChange(side: Side): void;
  /** Asks the server for both views of this side. */
  views(): Promise<Views>;
}

export function SideEditor({ title, hint, side, onChange, views }: SideProps) {
  const [refusal, setRefusal] = useState("");
  const section = useRef<HTMLElement>(null);
  const isJson = typeof side === "string";
  const change = (side: Side) => {
    setRefusal("");
    onChange(side);
  };
  const switchView = async () => {
    try {
      const { schema, fields } = await views();
      if (!isJson) change(asText(schema));
      else if (fields) change(fields);
      else setRefusal(_("This schema says more than the fields can show, so it stays as JSON. Nothing was dropped."));
    } catch (error) {
      setRefusal((error as Error).message);
    }
  };
  const focusLast = () => section.current?.querySelector<HTMLElement>(".row:last-of-type input")?.focus();
  const fault = faultIn(side) ?? refusal;

  return (
    <section ref={section} aria-label={title}>
      <header>
        <span class="grow">
          <strong>{title}</strong>
          <small>{hint}</small>
        </span>
        <button type="button" class="text-button" onClick={switchView}>
          <Icon of={isJson ? List : Braces} />
          {isJson ? _("Edit as fields") : _("Edit as JSON")}
        </button>
      </header>
      {isJson ? (
        <span class="field">
          <textarea
            aria-label="JSON Schema"
            class="json"
            rows={16}
            spellcheck={false}
            value={side}
            onInput={(event) => change(event.currentTarget.value)}
          />
        </span>
      ) : (
        <>
          {side.map((field, index) => (
            <Row
              key={index}
              field={field}
              onChange={(changed) => change(side.with(index, changed))}
              onRemove={() => change(side.toSpliced(index, 1))}
              onMove={[-1, 1].map(
                (step) =>
                  side[index + step] && (() => change(side.toSpliced(index, 1).toSpliced(index + step, 0, field))),
              )}
            />
          ))}
          <button
            type="button"
            class="button add"
            onClick={() => {
              change([...side, BLANK]);
              requestAnimationFrame(focusLast);
            }}
          >
            <Icon of={Plus} />
            {_("Add a field")}
          </button>
        </>
      )}
      {fault && (
        <p class="notice warning" role="alert">
          {fault}
        </p>
      )}
    </section>
  );
}

interface RowProps {
  field: FormField;
  onChange(field: FormField): void;
  onRemove(): void;
  /** Up and down, where there is room. */
  onMove: ((() => void) | undefined)[];
}

function Row({ field, onChange, onRemove, onMove: [up, down] }: RowProps) {
  const set = (changes: Partial<FormField>) => onChange({ ...field, ...changes });
  // The identifier follows the label until it is edited.
  const relabel = (label: string) =>
    set({ label, name: field.name === identifierOf(field.label) ? identifierOf(label) : field.name });
  const types: Record<FormField["type"], string> = {
    text: _("Short text"),
    long_text: _("Long text"),
    number: _("Number"),
    yes_no: _("Yes or no"),
    date: _("Date"),
    email: _("Email"),
    phone: _("Phone"),
    url: _("Web address"),
    dropdown: _("Dropdown"),
  };
  return (
    <div class="row">
      <label class="field">
        {_("Label")}
        <input value={field.label} maxLength={200} onInput={(event) => relabel(event.currentTarget.value)} />
      </label>
      <label class="field">
        {_("Identifier")}
        <input
          class="json"
          value={field.name}
          maxLength={64}
          onInput={(event) => set({ name: event.currentTarget.value })}
        />
      </label>
      <label class="field">
        {_("Type")}
        <select value={field.type} onChange={(event) => set({ type: event.currentTarget.value as FormField["type"] })}>
          {Object.entries(types).map(([type, word]) => (
            <option key={type} value={type}>
              {word}
            </option>
          ))}
        </select>
      </label>
      {field.type === "dropdown" && (
        <label class="field wide">
          {_("Options, one on each line")}
          <textarea
            rows={3}
            value={field.options.join("\n")}
            onInput={(event) => set({ options: event.currentTarget.value.split("\n") })}
          />
        </label>
      )}
      <div class="wide rest">
        <span class="field grow">
          <input
            aria-label={_("Help")}
            placeholder={_("Help (optional)")}
            value={field.help}
            maxLength={1000}
            onInput={(event) => set({ help: event.currentTarget.value })}
          />
        </span>
        <span class="options">
          <label>
            <input
              type="checkbox"
              checked={field.required}
              onChange={(event) => set({ required: event.currentTarget.checked })}
            />
            {_("Required")}
          </label>
        </span>
        <span>
          <IconButton icon={ArrowUp} label={_("Move up")} disabled={!up} onClick={up} />
          <IconButton icon={ArrowDown} label={_("Move down")} disabled={!down} onClick={down} />
          <IconButton icon={Trash2} label={_("Remove this field")} onClick={onRemove} />
        </span>
      </div>
    </div>
  );
}
