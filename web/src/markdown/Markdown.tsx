// Shows Markdown as elements built from tokens, so that nothing in it is ever read as HTML.

import { Image } from "lucide";
import type { Token } from "markdown-it";
import { Component, type ComponentChild, createContext, h } from "preact";
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Icon } from "../controls/Icon.tsx";
import { _ } from "../translation.ts";
import { CodeBlock } from "./CodeBlock.tsx";
import { Formula } from "./Formula.tsx";
import { GrowingText } from "./GrowingText.tsx";
import { type Block, MarkdownStream } from "./stream.ts";

// One endless list or paragraph has to be parsed whole. It is redrawn less often, so the work per token stays flat.
const LONG_BLOCK = 4000;
const CHARACTERS_PER_MS = 100;
const GROUP = 16;

/** Changes a block before it is drawn. It may add tokens of type `drawn`, whose `meta.view` is shown as it is. */
export const Annotation = createContext((block: Block) => block);

export function Markdown({ text, isLive = false }: { text: string; isLive?: boolean }) {
  const [{ stream, grows }] = useState(() => ({ stream: new MarkdownStream(), grows: isLive }));
  const shown = usePaced(text, isLive && stream.parsed > LONG_BLOCK ? stream.parsed / CHARACTERS_PER_MS : 0);
  const blocks = useMemo(() => stream.update(shown, !isLive), [shown, isLive]);
  return (
    <div class={isLive ? "markdown is-live" : "markdown"}>
      {Array.from({ length: Math.ceil(blocks.length / GROUP) }, (_group, at) => (
        <Group key={at} blocks={blocks.slice(at * GROUP, (at + 1) * GROUP)} grows={grows} />
      ))}
    </div>
  );
}

/** Neither Preact nor the browser's layout and painting look inside a group whose blocks are all finished. */
class Group extends Component<{ blocks: Block[]; grows: boolean }> {
  private readonly drawn = new WeakMap<Block, ComponentChild>();

  override shouldComponentUpdate({ blocks }: this["props"]): boolean {
    return blocks.length !== this.props.blocks.length || blocks.some((block, at) => block !== this.props.blocks[at]);
  }

  render({ blocks, grows }: this["props"]) {
    // Preact skips a component whose element it has seen before.
    for (const block of blocks) {
      if (!this.drawn.has(block)) this.drawn.set(block, <BlockView block={block} grows={grows} />);
    }
    return <div class="blocks">{blocks.map((block) => this.drawn.get(block))}</div>;
  }
}

/** The text, but changing at most once in `ms`. */
function usePaced(text: string, ms: number): string {
  const last = useRef({ text, at: 0 });
  const [, redraw] = useState({});
  const wait = last.current.at + ms - performance.now();
  if (wait <= 0 && text !== last.current.text) last.current = { text, at: performance.now() };
  useEffect(() => {
    if (text === last.current.text) return;
    const timer = setTimeout(() => redraw({}), wait);
    return () => clearTimeout(timer);
  });
  return last.current.text;
}

function BlockView({ block, grows }: { block: Block; grows: boolean }) {
  return <>{draw(useContext(Annotation)(block), grows)}</>;
}

function draw(tokens: Token[], grows: boolean): ComponentChild[] {
  const root: ComponentChild[] = [];
  const stack: { token: Token; children: ComponentChild[] }[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      stack.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? stack.pop() : undefined;
    (stack.at(-1)?.children ?? root).push(closed ? container(closed.token, closed.children) : leaf(token, grows));
  }
  return root;
}

function container(token: Token, children: ComponentChild[]): ComponentChild {
  switch (token.type) {
    case "link_open": {
      const href = String(token.attrGet("href"));
      return (
        <a href={href} title={href} target="_blank" rel="noopener noreferrer">
          {Boolean(token.meta?.image) && <Icon of={Image} />}
          {children}
        </a>
      );
    }
    case "table_open":
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, also by keyboard
        <div class="table" tabIndex={0}>
          <table>{children}</table>
        </div>
      );
    case "th_open":
    case "td_open":
      return h(token.tag, { class: String(token.attrGet("style") ?? "").split(":")[1], dir: "auto" }, children);
    case "ordered_list_open":
      return h("ol", { start: Number(token.attrGet("start") ?? 1), dir: "auto" }, children);
    default:
      return h(token.tag, token.level === 0 && token.block ? { dir: "auto" } : null, children);
  }
}

function leaf(token: Token, grows: boolean): ComponentChild {
  switch (token.type) {
    case "inline":
      return draw(token.children ?? [], grows);
    case "drawn":
      return token.meta?.view as ComponentChild;
    case "softbreak":
    case "hardbreak":
    case "hr":
      return h(token.tag, null);
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return <CodeBlock code={token.content} label={token.info.trim().split(/\s/)[0] ?? ""} grows={grows} />;
    case "maths":
      return <Formula tex={token.content} display={Boolean(token.meta?.display)} isOpen={Boolean(token.meta?.open)} />;
    case "task": {
      const done = Boolean(token.meta?.done);
      return <input type="checkbox" class="task" checked={done} disabled aria-label={done ? _("Done") : _("To do")} />;
    }
    default:
      return grows ? <GrowingText text={token.content} /> : token.content;
  }
}
