"""Markdown, kept as it was written and cut at its headings."""

import re
from collections.abc import Iterator
from itertools import pairwise

from knowledge.formats import Block, Format
from knowledge.formats.text import decode


def parse(data: bytes) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    lines = re.split(r"\r\n?|\n", decode(data))
    done = 0
    for token, content in pairwise(MarkdownIt().disable("inline").parse("\n".join(lines))):
        if token.type == "heading_open" and token.map:
            yield Block("\n".join(lines[done : token.map[0]]))
            yield Block(content.content, level=int(token.tag[1]))
            done = token.map[1]
    yield Block("\n".join(lines[done:]))


FORMAT = Format(("md", "markdown", "mdx"), parse=parse)
