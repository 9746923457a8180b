"""PDFs that have a text layer, page by page. Bookmarks give the headings."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from knowledge.formats import Block, Format, Unreadable

STAMP_LETTERS = 12  # A scanner may add this much, such as a page number, to a picture.


def _with_headings(text: str, page: int, bookmarks: list[Any]) -> Iterator[Block]:
    """A line is a heading if it reads as one of the page's bookmarks, perhaps after a number."""
    levels = {mark.get_title().strip().lstrip("0123456789. "): mark.level + 1 for mark in bookmarks}
    lines: list[str] = []
    for line in text.splitlines():
        if (title := line.strip().lstrip("0123456789. ")) and title in levels:
            yield Block("\n".join(lines), page)
            yield Block(line, page, levels.pop(title))
            lines = []
        else:
            lines.append(line)
    yield Block("\n".join(lines), page)


def parse(data: bytes) -> Iterator[Block]:
    import pypdfium2  # type: ignore[import-untyped]

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise Unreadable(
            "PASSWORD_PROTECTED" if error.err_code in locked else "BROKEN_FILE"
        ) from None
    with document:
        bookmarks = defaultdict(list)
        for mark in document.get_toc():
            if destination := mark.get_dest():
                bookmarks[destination.get_index()].append(mark)
        has_words = False
        for index, page in enumerate(document):
            # pdfium puts U+FFFE where a word was hyphenated at the end of a line.
            text = page.get_textpage().get_text_range().replace("\ufffe", "")
            if not has_words and (letters := sum(map(str.isalnum, text))):
                pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
                has_words = letters > STAMP_LETTERS or not any(pictures)
            page.close()
            yield from _with_headings(text, index + 1, bookmarks[index])
    if not has_words:
        raise Unreadable("NO_TEXT_LAYER")


FORMAT = Format(("pdf",), parse=parse)
