// A block of code with its language and a copy button. The text shows at once, and colours follow.

import type { ComponentChild } from "preact";
import { useEffect, useState } from "preact/hooks";
import { CopyButton } from "../controls/CopyButton.tsx";
import { _ } from "../translation.ts";
import { GrowingText } from "./GrowingText.tsx";
import { type Highlight, Painter, type Section, type Span } from "./painter.ts";

export function CodeBlock({ code, label, grows }: { code: string; label: string; grows: boolean }) {
  const [{ painter, drawn }] = useState(() => ({
    painter: new Painter(),
    drawn: new WeakMap<Section, ComponentChild>(),
  }));
  const [, redraw] = useState({});
  const highlight = useHighlight(label);
  const sections = painter.update(code, highlight).map((section) => {
    if (!drawn.has(section)) drawn.set(section, <Lines section={section} grows={grows} />);
    return drawn.get(section);
  });
  useEffect(() => {
    if (!painter.isBehind) return;
    const timer = setTimeout(() => redraw({}));
    return () => clearTimeout(timer);
  });
  return (
    <div class="code" dir="ltr">
      <div class="code-header">
        <span>{label || _("text")}</span>
        <CopyButton label={_("Copy code")} caption={_("Copy")} content={() => ({ text: code })} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: wide code scrolls, also by keyboard */}
      <pre tabIndex={0}>
        <code>{sections}</code>
      </pre>
    </div>
  );
}

function Lines({ section, grows }: { section: Section; grows: boolean }) {
  return <span class="lines">{draw(section, grows)}</span>;
}

function useHighlight(label: string): Highlight | undefined {
  const [loaded, setLoaded] = useState<{ label: string; highlight?: Highlight }>();
  useEffect(() => {
    let wanted = Boolean(label);
    if (wanted) {
      import("./highlighter.ts")
        .then(({ highlighterFor }) => highlighterFor(label))
        .then((highlight) => wanted && setLoaded({ label, highlight }), console.warn);
    }
    return () => {
      wanted = false;
    };
  }, [label]);
  return loaded?.label === label ? loaded.highlight : undefined;
}

function draw(spans: Span[], grows: boolean): ComponentChild[] {
  return spans.map((span) => {
    if (typeof span !== "string") return <span class={span.scope}>{draw(span.spans, grows)}</span>;
    return grows ? <GrowingText text={span} /> : span;
  });
}
