"""Sends an uploaded file back in a way that cannot run in Koinon's origin."""

from django.http import FileResponse

from knowledge.models import Revision


def respond_with(revision: Revision, *, download: bool) -> FileResponse:
    """Only a PDF, or an image of Koinon's own making, is shown in the browser."""
    is_pdf = revision.name.lower().endswith(".pdf")
    shown = "application/pdf" if is_pdf else revision.details.get("media_type")
    return FileResponse(
        revision.file.open("rb"),
        as_attachment=download or not shown,
        filename=revision.name,
        content_type=shown or "application/octet-stream",
        headers={
            "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
            "Cache-Control": "private, no-store",
        },
    )
