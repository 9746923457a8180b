"""Web pages, without their scripts and menus. Word documents and e-mail come through here too."""

from collections.abc import Iterator
from typing import Any

from knowledge.formats import Block, Format
from knowledge.formats.text import decode

_UNSEEN = ("script", "style", "noscript", "template", "nav", "svg", "select", "iframe")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_APART = {
    *_HEADINGS,
    *("title", "body", "p", "div", "section", "article", "aside", "header", "footer", "main"),
    *("blockquote", "pre", "ul", "ol", "li", "dl", "dt", "dd", "figure", "figcaption", "address"),
    *("table", "caption", "details", "summary", "hr", "form", "fieldset"),
}
_BREAK = "\ue000"  # stands for <br> while white space is collapsed


def blocks_of(markup: str) -> Iterator[Block]:
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    if (root := etree.fromstring(markup.encode(errors="replace"), parser)) is not None:
        etree.strip_elements(root, *_UNSEEN, with_tail=False)
        yield from _blocks(root)


def _blocks(root: Any) -> Iterator[Block]:
    from lxml import etree

    pieces: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, opening = element.tag, event == "start"
        if tag in _APART and (text := _tidy(pieces)) != "-":
            if text:
                yield Block(text, level=0 if opening else _HEADINGS.get(tag, 0))
            pieces = []
        if not opening:
            pieces.append("" if element is root else element.tail or "")
        elif tag == "pre":
            walk.skip_subtree()
            yield Block("".join(element.itertext()))
        elif tag == "table":
            walk.skip_subtree()
            yield from _table(element)
        else:
            pieces += [{"br": _BREAK, "li": "- "}.get(tag, ""), element.text or ""]
    if text := _tidy(pieces):
        yield Block(text)


def _tidy(pieces: list[str]) -> str:
    return "\n".join(" ".join(line.split()) for line in "".join(pieces).split(_BREAK)).strip()


def _table(table: Any) -> Iterator[Block]:
    def text(cell: Any) -> str:
        return " ".join(block.text for block in _blocks(cell))

    yield from (Block(text(caption)) for caption in table.xpath("caption"))
    rows = table.xpath("tr | *[not(self::table)]/tr")
    yield Block("\n".join(" | ".join(map(text, row.xpath("td | th"))) for row in rows))


def parse(data: bytes) -> Iterator[Block]:
    return blocks_of(decode(data))


FORMAT = Format(("html", "htm", "xhtml"), parse=parse)
