// Builds a client tool, beside what the person and the model will each see of it.

import type { Control } from "@koinon/sdk";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { _ } from "../../translation.ts";
import type { Typed } from "../answers.ts";
import { type Answer, CardView } from "../CardView.tsx";
import {
  asText,
  type Draft,
  definitionOf,
  draftOf,
  faultIn,
  type Naming,
  type Preview,
  type Starter,
} from "./draft.ts";
import { SideEditor } from "./SideEditor.tsx";

const PAUSE_MS = 150;
const NAMING = ["name", "slug", "description"] as const;

interface BuilderProps {
  box: HTMLTextAreaElement;
  previewUrl: string;
  starters: Starter[];
}

export function Builder({ box, previewUrl, starters }: BuilderProps) {
  const input = (name: string) => box.form?.elements.namedItem(name) as HTMLInputElement;
  const readNaming = () => Object.fromEntries(NAMING.map((name) => [name, input(name).value])) as unknown as Naming;
  const [draft, setDraft] = useState(() => draftOf(box.value));
  const [naming, setNaming] = useState(readNaming);
  const [preview, setPreview] = useState<Preview>();
  const [fault, setFault] = useState("");
  const [typed, setTyped] = useState<Typed>({});
  const [result, setResult] = useState<unknown>();

  const ask = async (draft: Draft, extra: object = {}): Promise<Preview> => {
    const body = JSON.stringify({ ...naming, definition: definitionOf(draft), ...extra });
    const headers = { "X-CSRFToken": input("csrfmiddlewaretoken").value };
    const response = await fetch(previewUrl, { method: "POST", headers, body }).catch(() => null);
    if (!response?.ok || response.redirected) throw new Error(_("The preview could not be loaded."));
    const reply = await response.json();
    if (reply.fault) throw new Error(reply.fault);
    return reply;
  };

  useLayoutEffect(() => {
    box.value = JSON.stringify(definitionOf(draft));
  }, [draft]);

  useEffect(() => {
    // The slug is filled in from the name by a script, after the key comes up.
    for (const event of ["input", "keyup", "change"]) {
      for (const name of NAMING) input(name).addEventListener(event, () => setNaming(readNaming()));
    }
  }, []);

  useEffect(() => {
    let isCurrent = true;
    const refresh = async () => {
      if (faultIn(draft.arguments) || faultIn(draft.answer)) throw new Error(_("This is not valid JSON."));
      const fresh = await ask(draft);
      if (isCurrent) setPreview(fresh);
      return "";
    };
    const show = (fault: string) => isCurrent && setFault(fault);
    const timer = setTimeout(() => refresh().then(show, (error) => show(error.message)), PAUSE_MS);
    setResult(undefined);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [draft, JSON.stringify(naming)]);

  const start = (starter: Starter) => {
    const previous = starters.find(({ definition }) => definition === draft);
    const hasWork = !previous && draft.arguments.length + draft.answer.length > 0;
    if (hasWork && !confirm(_("Replace the fields that you have now?"))) return;
    for (const name of NAMING) {
      if (naming[name] === (previous?.[name] ?? "") || !naming[name]) input(name).value = starter[name];
    }
    setNaming(readNaming());
    setTyped({});
    setDraft(starter.definition);
  };

  const editor = (name: "arguments" | "answer", title: string, hint: string) => (
    <SideEditor
      title={title}
      hint={hint}
      side={draft[name]}
      onChange={(side) => setDraft((draft) => ({ ...draft, [name]: side }))}
      views={async () => (await ask({ card: "form", arguments: [], answer: [], [name]: draft[name] }))[name]}
    />
  );
  const cards = [
    ["form", _("Form"), _("The person fills in your fields.")],
    ["approval", _("Approval"), _("The person approves or declines.")],
  ] as const;
  const tryAnswer = async ({ result, is_error }: Answer) =>
    setResult((await ask(draft, { answer: result, is_error })).result);

  return (
    <div class="builder">
      <div class="editors">
        <section>
          <strong>{_("Start from")}</strong>
          <div class="starters">
            {starters.map((starter) => (
              <button key={starter.slug} type="button" class="button" onClick={() => start(starter)}>
                {starter.name}
              </button>
            ))}
          </div>
        </section>
        <div class="kinds options" role="radiogroup" aria-label={_("Kind of card")}>
          {cards.map(([card, title, hint]) => (
            <label key={card}>
              <input
                type="radio"
                name="card"
                checked={draft.card === card}
                onChange={() => setDraft({ ...draft, card })}
              />
              <span class="grow">
                <strong>{title}</strong>
                <small>{hint}</small>
              </span>
            </label>
          ))}
        </div>
        {editor(
          "arguments",
          _("What the assistant states"),
          _("The function's arguments. They are shown on the card."),
        )}
        {draft.card === "form" &&
          editor("answer", _("What the person fills in"), _("These go back to the assistant as the result."))}
      </div>
      <div class="previews">
        {fault && (
          <p class="notice warning" role="status">
            {fault}
          </p>
        )}
        {preview && (
          <>
            <section class="tool" aria-label={_("The person sees")}>
              <strong>{_("The person sees")}</strong>
              <CardView
                card={preview.card}
                functionName={preview.function.name}
                args={Object.fromEntries(
                  preview.card.details.map((detail) => [detail.path[0] ?? "…", example(detail)]),
                )}
                typed={typed}
                onType={setTyped}
                onAnswer={tryAnswer}
              />
            </section>
            {result !== undefined && <Printed title={_("The tool result")} value={result} />}
            <Printed title={_("The model sees")} value={preview.function} />
          </>
        )}
      </div>
    </div>
  );
}

function Printed({ title, value }: { title: string; value: unknown }) {
  return (
    <section aria-label={title}>
      <strong>{title}</strong>
      <pre class="json">{asText(value)}</pre>
    </section>
  );
}

function example({ type, options }: Control): unknown {
  return options[0] ?? (type === "number" ? 42 : type === "yes_no" || _("(the assistant writes this)"));
}
