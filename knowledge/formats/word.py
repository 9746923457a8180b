"""Word documents, with their tables, footnotes, headers and footers."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from knowledge.formats import Block, Format
from knowledge.formats.html import blocks_of
from knowledge.formats.office import package

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def _margins(archive: ZipFile, which: str) -> Iterator[Block]:
    from lxml import etree

    lines = (
        "".join(run.text or " " for run in paragraph.iter(f"{_WORD}t", f"{_WORD}tab"))
        for name in sorted(archive.namelist())
        if re.fullmatch(rf"word/{which}\d*\.xml", name)
        for paragraph in etree.fromstring(archive.read(name)).iter(f"{_WORD}p")
    )
    return map(Block, dict.fromkeys(lines))


def parse(data: bytes) -> Iterator[Block]:
    import mammoth

    archive = ZipFile(package(data))
    body = mammoth.convert_to_html(
        package(data),
        style_map="p[style-name='Title'] => h1:fresh",
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    )
    yield from _margins(archive, "header")
    yield from blocks_of(body.value)
    yield from _margins(archive, "footer")


FORMAT = Format(("docx",), parse=parse)
