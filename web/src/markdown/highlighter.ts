// Loads the grammar that a fence's label names. A language is never guessed from the code.

import type { LanguageFn } from "highlight.js";
import hljs from "highlight.js/lib/core";
import type { Highlight, Span } from "./painter.ts";

/** Each key is a grammar's name, then its aliases. */
const GRAMMARS: Record<string, () => Promise<{ default: LanguageFn }>> = {
  "bash sh shell zsh ksh": () => import("highlight.js/lib/languages/bash"),
  "c h": () => import("highlight.js/lib/languages/c"),
  "clojure clj edn": () => import("highlight.js/lib/languages/clojure"),
  cmake: () => import("highlight.js/lib/languages/cmake"),
  "cpp c++ cc cxx hpp": () => import("highlight.js/lib/languages/cpp"),
  "csharp cs c#": () => import("highlight.js/lib/languages/csharp"),
  css: () => import("highlight.js/lib/languages/css"),
  dart: () => import("highlight.js/lib/languages/dart"),
  "diff patch": () => import("highlight.js/lib/languages/diff"),
  "dockerfile docker": () => import("highlight.js/lib/languages/dockerfile"),
  "dos bat cmd batch": () => import("highlight.js/lib/languages/dos"),
  "elixir ex exs": () => import("highlight.js/lib/languages/elixir"),
  "erlang erl": () => import("highlight.js/lib/languages/erlang"),
  "fsharp fs f#": () => import("highlight.js/lib/languages/fsharp"),
  "go golang": () => import("highlight.js/lib/languages/go"),
  "graphql gql": () => import("highlight.js/lib/languages/graphql"),
  "groovy gradle": () => import("highlight.js/lib/languages/groovy"),
  "haskell hs": () => import("highlight.js/lib/languages/haskell"),
  http: () => import("highlight.js/lib/languages/http"),
  "ini toml cfg": () => import("highlight.js/lib/languages/ini"),
  java: () => import("highlight.js/lib/languages/java"),
  "javascript js jsx mjs cjs node": () => import("highlight.js/lib/languages/javascript"),
  "json jsonc json5 jsonl": () => import("highlight.js/lib/languages/json"),
  "julia jl": () => import("highlight.js/lib/languages/julia"),
  "kotlin kt kts": () => import("highlight.js/lib/languages/kotlin"),
  "latex tex": () => import("highlight.js/lib/languages/latex"),
  lua: () => import("highlight.js/lib/languages/lua"),
  "makefile make mk": () => import("highlight.js/lib/languages/makefile"),
  "markdown md": () => import("highlight.js/lib/languages/markdown"),
  matlab: () => import("highlight.js/lib/languages/matlab"),
  nginx: () => import("highlight.js/lib/languages/nginx"),
  "objectivec objc objective-c": () => import("highlight.js/lib/languages/objectivec"),
  "ocaml ml": () => import("highlight.js/lib/languages/ocaml"),
  "perl pl": () => import("highlight.js/lib/languages/perl"),
  php: () => import("highlight.js/lib/languages/php"),
  "powershell ps1 pwsh": () => import("highlight.js/lib/languages/powershell"),
  "protobuf proto": () => import("highlight.js/lib/languages/protobuf"),
  "python py python3": () => import("highlight.js/lib/languages/python"),
  r: () => import("highlight.js/lib/languages/r"),
  "ruby rb": () => import("highlight.js/lib/languages/ruby"),
  "rust rs": () => import("highlight.js/lib/languages/rust"),
  scala: () => import("highlight.js/lib/languages/scala"),
  scss: () => import("highlight.js/lib/languages/scss"),
  "sql postgresql postgres mysql sqlite": () => import("highlight.js/lib/languages/sql"),
  swift: () => import("highlight.js/lib/languages/swift"),
  "typescript ts tsx mts": () => import("highlight.js/lib/languages/typescript"),
  "vbnet vb vba": () => import("highlight.js/lib/languages/vbnet"),
  "xml html xhtml svg vue": () => import("highlight.js/lib/languages/xml"),
  "yaml yml": () => import("highlight.js/lib/languages/yaml"),
};

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

export async function highlighterFor(label: string): Promise<Highlight | undefined> {
  const found = Object.entries(GRAMMARS).find(([names]) => names.split(" ").includes(label.toLowerCase()));
  if (!found) return undefined;
  const [names, load] = found;
  const language = names.replace(/ .*/, "");
  if (!hljs.listLanguages().includes(language)) hljs.registerLanguage(language, (await load()).default);
  return (code) => spansOf(hljs.highlight(code, { language, ignoreIllegals: true }).value);
}

/** Reads the library's markup as data. Given to the browser as HTML, it would lose its carriage returns. */
function spansOf(html: string): Span[] {
  const root: Span[] = [];
  const stack = [root];
  for (const [, scope, text] of html.matchAll(/<span class="([^"]*)">|<\/span>|([^<]+)/g)) {
    if (text) {
      stack.at(-1)?.push(text.replace(/&[^;]+;/g, (entity) => ENTITIES[entity] ?? entity));
    } else if (scope) {
      const spans: Span[] = [];
      stack.at(-1)?.push({ scope, spans });
      stack.push(spans);
    } else {
      stack.pop();
    }
  }
  return root;
}
