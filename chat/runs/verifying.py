"""`verified` mode: the model selects facts, and the server writes the answer from them."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from audit.findings import Finding
from audit.references import Checked, Unsupported, check, marks_in
from chat.threads.parts import badge
from knowledge.models import Item, Revision
from tenants.actor import Actor
from tenants.errors import KoinonError

INSTRUCTIONS = """\
You write no prose: none of it is shown. Look the question up with your tools, then reply with \
only the facts that answer it, one a line, most important first. A passage is \
[ref:3fa91c:2 "one unbroken quotation, copied exactly"]. A cell of a query result is \
[ref:LABEL:ROW:COLUMN]. If nothing that you found answers the question, reply NONE."""
MAX_FACTS = 200


def selection_in(reply: str, findings: Sequence[Finding]) -> list[Checked]:
    """Raises `Unsupported` for a wrong selection, and a `KoinonError` if there is no answer."""
    if not any(finding.has_facts for finding in findings):
        detail = _("The sources that you may read hold nothing that matches this question.")
        raise KoinonError(detail, code="NO_MATCHING_EVIDENCE")
    if not (marks := list(dict.fromkeys(marks_in(reply)))):
        detail = _("Sources were found, but the assistant chose none of them as an answer.")
        raise KoinonError(detail, code="MODEL_ABSTAINED")
    if len(marks) > MAX_FACTS:
        raise Unsupported(f"Select at most {MAX_FACTS} facts.")
    selection = [check(mark, findings) for mark in marks]
    for mark, checked in zip(marks, selection, strict=True):
        if not (checked.words or checked.fact.is_value):
            raise Unsupported(f"[ref:{mark.reference}] needs a quotation.")
    return selection


def invalid_selection() -> KoinonError:
    detail = _("The assistant twice chose words that are not in the sources, so nothing is shown.")
    return KoinonError(detail, code="ANSWER_SELECTION_INVALID")


def check_sources(actor: Actor, selection: Sequence[Checked]) -> None:
    """Each source must be on record, at the revision that was read. The commit checks access."""
    if not selection:
        return
    sources = [source for checked in selection for source in checked.fact.sources]
    item_ids = {source.item_id for source in sources}
    recorded = Revision.objects.of(actor.tenant_id).filter(item_id__in=item_ids)
    fingerprints = dict(recorded.values_list("id", "sha256"))
    items = Item.objects.of(actor.tenant_id).filter(id__in=item_ids)
    latest = dict(items.values_list("id", "revision_id"))
    if not all(checked.fact.sources for checked in selection) or any(
        fingerprints.get(source.revision_id) != source.file_sha256 for source in sources
    ):
        detail = _("The origin of a source is not on record, so the answer cannot be proved.")
        raise KoinonError(detail, code="PROVENANCE_MISSING")
    for source in sources:
        if latest[source.item_id] != source.revision_id:
            detail = _("%(name)s was replaced while this answer was being made. Ask again.")
            raise KoinonError(detail % {"name": source.item_name}, code="SOURCE_CHANGED")


def written_from(selection: Sequence[Checked]) -> str:
    """Plain text. Quotations are never translated."""
    return "\n\n".join(
        f"{_line(checked)} {badge(number)}" for number, checked in enumerate(selection, 1)
    )


def _line(checked: Checked) -> str:
    fact = checked.fact
    source = ", ".join(source.item_name for source in fact.sources)
    if fact.page:
        source = _("%(name)s, page %(page)d") % {"name": source, "page": fact.page}
    if fact.is_value:
        return f"{fact.caption}: {checked.words}\n— {source}"
    return f"“{checked.words}”\n— {source}"
