"""PowerPoint files: each slide is a page, with its tables and speaker's notes."""

from collections.abc import Iterator
from typing import Any

from knowledge.formats import Block, Format
from knowledge.formats.office import package


def _texts(shape: Any) -> Iterator[str]:
    for inner in getattr(shape, "shapes", ()):
        yield from _texts(inner)
    if shape.has_text_frame:
        yield shape.text_frame.text
    if getattr(shape, "has_table", False):
        rows = ([cell.text for cell in row.cells] for row in shape.table.rows)
        yield "\n".join(map(" | ".join, rows))


def parse(data: bytes) -> Iterator[Block]:
    from pptx import Presentation

    for page, slide in enumerate(Presentation(package(data)).slides, 1):
        if (title := slide.shapes.title) is not None:
            yield from (Block(text, page, level=1) for text in _texts(title))
        for shape in slide.shapes:
            if shape != title:
                yield from (Block(text, page) for text in _texts(shape))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            yield Block(notes.text, page)


FORMAT = Format(("pptx",), parse=parse)
