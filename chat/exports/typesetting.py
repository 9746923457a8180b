"""Sets a branch as a PDF. This runs in a confined process, which alone loads WeasyPrint."""

import logging
from pathlib import Path

import orjson
from django.template.loader import render_to_string
from django.utils import timezone, translation
from weasyprint import CSS, HTML
from weasyprint.urls import URLFetcher

from chat.exports.documents import ExportedThread

STYLES = Path(__file__).parents[1] / "static" / "transcript"

logging.getLogger("weasyprint").setLevel(logging.ERROR)  # Its warnings quote the text.


def typeset(given: bytes) -> bytes:
    language, thread, pictures, logo = orjson.loads(given)
    document = ExportedThread.model_validate(thread)
    with translation.override(language), timezone.override(document.time_zone):
        html = render_to_string(
            "chat/pdf.html",
            {**dict(document), "pictures": pictures, "logo": logo, "printing": True},
        )
    fetcher = URLFetcher(allowed_protocols={"data"})  # Formulas are embedded. Nothing is fetched.
    sheets = [
        CSS(string=(STYLES / name).read_text(), url_fetcher=fetcher)
        for name in ("messages.css", "cards.css", "paper.css")
    ]
    return HTML(string=html, url_fetcher=fetcher).write_pdf(stylesheets=sheets)
