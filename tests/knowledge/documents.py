"""Small files in each format, made here."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pydyf
from pptx import Presentation

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def pdf(*pages, locked=False):
    document = pydyf.PDF()
    font = pydyf.Dictionary({"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica"})
    for text in pages:
        document.add_object(stream := pydyf.Stream([f"BT /F 12 Tf 20 100 Td ({text}) Tj ET"]))
        page = {
            "Type": "/Page",
            "Parent": document.pages.reference,
            "MediaBox": pydyf.Array([0, 0, 600, 200]),
            "Contents": stream.reference,
            "Resources": pydyf.Dictionary({"Font": pydyf.Dictionary({"F": font})}),
        }
        document.add_page(pydyf.Dictionary(page))
    document.write(written := BytesIO())
    lock = b"/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O (%b) /U (%b)>> " % (
        b"o" * 32,
        b"u" * 32,
    )
    return written.getvalue().replace(b"/Root", lock + b"/Root" if locked else b"/Root")


def paragraph(text, style=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'


def docx():
    row = "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in ("Oslo", "140 &amp; up"))
    note = '<w:p><w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
    body = f"{paragraph('Hotels', 'Heading1')}<w:tbl><w:tr>{row}</w:tr></w:tbl>{note}"
    footnote = f'<w:footnote w:id="2">{paragraph("Breakfast is extra.")}</w:footnote>'
    parts = {
        "document": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
        "footnotes": f"<w:footnotes {WORD}>{footnote}</w:footnotes>",
        "header1": f"<w:hdr {WORD}>{paragraph('Form TR-9')}</w:hdr>",
    }
    with ZipFile(written := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", xml)
    return written.getvalue()


def pptx():
    deck = Presentation()
    for title in ("Welcome", "Roadmap"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = "Mention the lighthouse."
    deck.save(written := BytesIO())
    return written.getvalue()
