"""The Markdown of answers: tables, task lists and maths, with no HTML and no remote images."""

import re
from collections.abc import Sequence
from html import escape, unescape
from typing import Any

import nh3
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name

from chat.markup import formulas, maths, tables
from chat.markup.citations import Citations, badges

MAX_HIGHLIGHTED_CHARACTERS = 20_000  # in one block: some grammars take quadratic time
MAX_BRACKETS = 4  # one inside another, in a link's label

_LANGUAGES = {alias for _, aliases, *_ in get_all_lexers(plugins=False) for alias in aliases}
_ALIASES = {"yml": "yaml", "jsonc": "json", "mjs": "js", "cjs": "js", "h": "c", "svg": "xml"}
_COLOURS = HtmlFormatter(nowrap=True)
_TASK = re.compile(r"\[([ xX])\] ")
_FORMULA = re.compile(r'<span class="(formula|formula display)">([^<]*)</span>')
_CLEANER = nh3.Cleaner(
    tags=set(
        "a blockquote br code div em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody "  # noqa: SIM905
        "td th thead tr ul".split()
    ),
    attributes={
        "*": {"class", "dir", "tabindex"},
        "a": {"href", "title"},
        "ol": {"start"},
        "span": {"role", "aria-label"},
    },
    url_schemes={"http", "https", "mailto", "tel"},
)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(re.match(r"https?://|mailto:|tel:", url.strip(), re.IGNORECASE))


def to_html(text: str, *, printing: bool = False, citations: Citations | None = None) -> SafeString:
    typeset = maths.outlines if printing else maths.mathml

    def formula(found: re.Match[str]) -> str:
        display = found[1] != "formula"
        focus = ' tabindex="0"' if display else ""  # A wide one scrolls.
        return f'<span class="{found[1]}"{focus}>{typeset(unescape(found[2]), display)}</span>'

    html = _CLEANER.clean(parser.render(text, {"printing": printing, "citations": citations}))
    return SafeString(_FORMULA.sub(formula, html))


def _deep_brackets(state: StateInline, silent: bool) -> bool:
    """Gives up on a link's label early. Each level of brackets scans the text again."""
    if silent and state.level > MAX_BRACKETS and state.src.startswith(("[", "!["), state.pos):
        state.pos = state.posMax
        return True
    return False


def _tasks(state: StateCore) -> None:
    tokens = state.tokens
    for item, paragraph, line in zip(tokens, tokens[1:], tokens[2:], strict=False):
        opens = (item.type, paragraph.type) == ("list_item_open", "paragraph_open")
        mark = _TASK.match(line.content) if opens else None
        if mark and line.children and line.children[0].type == "text":
            line.children[0].content = line.children[0].content[mark.end() :]
            line.children.insert(0, Token("task", "span", 0, meta={"done": mark[1] != " "}))
            item.attrSet("class", "task")


def _images_as_links(state: StateCore) -> None:
    """Fetching an image would tell its host whatever a model put in the address."""
    for line in filter(lambda token: token.children, state.tokens):
        kept, in_link = [], 0
        for token in line.children or ():
            in_link += token.nesting if token.tag == "a" else 0
            if token.type != "image":
                kept.append(token)
                continue
            address = str(token.attrs["src"])
            label = Token("text", "", 0, content=token.content or address)
            opening = Token("link_open", "a", 1, attrs={"href": address})
            kept += [label] if in_link else [opening, label, Token("link_close", "a", -1)]
        line.children = kept


_RIGHT_TO_LEFT = re.compile(r"[\W\d]*+[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def direction(text: str) -> str:
    """By the first letter, as `dir=auto` would, which WeasyPrint lacks."""
    return "rtl" if _RIGHT_TO_LEFT.match(text) else "ltr"


def _attributes(state: StateCore) -> None:
    waiting: list[Token] = []
    for token in state.tokens:
        if style := token.attrs.pop("style", None):  # The page's policy allows no inline style.
            token.attrSet("class", str(style).removeprefix("text-align:"))
        if token.nesting == 1:
            waiting.append(token)
        elif token.type == "inline":
            for block in waiting:
                block.attrSet("dir", direction(token.content))
            waiting = []


def _code(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    code, label = tokens[index].content, "".join(tokens[index].info.split()[:1])
    language = _ALIASES.get(label.lower(), label.lower())
    if language in _LANGUAGES and len(code) <= MAX_HIGHLIGHTED_CHARACTERS:
        body = highlight(code, get_lexer_by_name(language, stripnl=False), _COLOURS)
    else:
        body = escape(code)
    body = body.replace('<span class="w"> </span>', " ")  # Every box costs a PDF time.
    header = f'<div class="language">{escape(label)}</div>' if label else ""
    return f'<div class="code" dir="ltr">{header}<pre tabindex="0"><code>{body}</code></pre></div>'


def _formula(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    kind = "formula display" if tokens[index].meta["display"] else "formula"
    return f'<span class="{kind}">{escape(tokens[index].content)}</span>'


def _task(renderer: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    sign, label = ("☑", _("Done")) if tokens[index].meta["done"] else ("☐", _("Not done"))
    return f'<span class="tick" role="img" aria-label="{escape(label)}">{sign}</span>'


parser = _Parser("js-default", {"linkify": True, "breaks": True})
# Without this, file names such as README.md and setup.py would become links.
parser.linkify.set({"fuzzy_link": False})  # type: ignore[union-attr]
parser.inline.ruler.before("escape", "maths", formulas.inline)
parser.inline.ruler.before("link", "deep_brackets", _deep_brackets)
parser.block.ruler.before(
    "fence", "maths", formulas.block, {"alt": ["paragraph", "reference", "blockquote", "list"]}
)
for _rule in (_tasks, _images_as_links, _attributes, tables.fit_to_paper, badges):
    parser.core.ruler.push(_rule.__name__, _rule)
parser.add_render_rule("fence", _code)
parser.add_render_rule("code_block", _code)
parser.add_render_rule("maths", _formula)
parser.add_render_rule("task", _task)
parser.add_render_rule("table_open", lambda *_: '<div class="table" tabindex="0"><table>')
parser.add_render_rule("table_close", lambda *_: "</table></div>")
