"""Markdown, kept as it was written and cut at its headings."""

import re
from collections.abc import Iterator
from itertools import pairwise

from knowledge.formats import Block, Format
from knowledge.formats.text import decode
from knowledge.splitting import printable


def parse(data: bytes) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    # Pasted from a web page, a heading's marks can be followed by a space that does not break.
    lines = re.sub(r"(?m)^(#{1,6})\xa0", r"\1 ", printable(decode(data))).split("\n")
    done = 0
    for token, content in pairwise(MarkdownIt().disable("inline").parse("\n".join(lines))):
        if token.type == "heading_open" and token.map:
            yield Block("\n".join(lines[done : token.map[0]]))
            yield Block(content.content, level=int(token.tag[1]))
            done = token.map[1]
    yield Block("\n".join(lines[done:]))


FORMAT = Format(("md", "markdown", "mdx"), parse=parse)
