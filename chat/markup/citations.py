"""Shows the marks in a reply's text, such as ⟦1⟧, as badges or as numbered references."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from chat.threads.parts import CitationPart

if TYPE_CHECKING:
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

Citations = Mapping[str, CitationPart]  # by mark

_MARK = re.compile(r"(⟦\d+⟧)")
# In a verified answer a mark ends a paragraph. Anything like one elsewhere is part of a quotation.
_VERIFIED_MARK = re.compile(r"⟦\d+⟧(?=\n\n|\Z)")
_MARK_OR_CODE = re.compile(r"⟦\d+⟧|(?<!`)(`+|~{3,})(?!`).*?(?<!`)\1(?!`)", re.DOTALL)
_SENTENCE_START = re.compile(r"""(?:[.!?]["'”’»)]*\s+|[。！？])(?=\W{0,8}\w)""")


def badge_html(citation: CitationPart) -> SafeString:
    if citation.status == "checked":
        return format_html('<span class="badge">{}</span>', citation.number)
    return format_html('<span class="badge is-unsupported">{}</span>', _("Unsupported"))


def verified_html(text: str, citations: Citations) -> SafeString:
    def badge(mark: re.Match[str]) -> str:
        return badge_html(citations[mark[0]]) if mark[0] in citations else mark[0]

    return SafeString(_VERIFIED_MARK.sub(badge, escape(text)))


def numbered(text: str, citations: Citations, *, verified: bool = False) -> str:
    """Code stays as it is."""

    def reference(mark: re.Match[str]) -> str:
        if not (citation := citations.get(mark[0])):
            return mark[0]
        label = citation.number if citation.status == "checked" else _("Unsupported")
        return f"[{label}]"

    return (
        (_VERIFIED_MARK if verified else _MARK_OR_CODE).sub(reference, text) if citations else text
    )


def badges(state: "StateCore") -> None:
    """A rule for the parser. Only text tokens are looked at, so a mark in code stays as it is."""
    citations: Citations = state.env.get("citations") or {}
    for line in state.tokens:
        if not (citations and line.children and "⟦" in line.content):
            continue
        kept: list[Token] = []
        for token in line.children:
            if token.type != "text":
                kept.append(token)
                continue
            for piece in filter(None, _MARK.split(token.content)):
                if not (citation := citations.get(piece)):
                    kept.append(token.copy(content=piece))
                    continue
                if citation.status != "checked":
                    _underline_sentence(kept)
                kept.append(token.copy(type="html_inline", content=badge_html(citation)))
        line.children = kept


def _underline_sentence(tokens: list["Token"]) -> None:
    """Goes back to the start of the sentence or of the line, or to the badge before."""
    later = ""
    for at in reversed(range(len(tokens))):
        token, words = tokens[at], tokens[at].content
        if token.type == "html_inline" or token.tag == "br":
            return
        if token.type == "text":
            found = _SENTENCE_START.finditer(words + later)
            start = max((end.end() for end in found if end.start() < len(words)), default=0)
            html = format_html(
                '{}<span class="unsupported">{}</span>', words[:start], words[start:]
            )
            tokens[at] = token.copy(type="html_inline", content=html)
            if start:
                return
        later = (words + later)[:20]
