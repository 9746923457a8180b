"""Who may read what lies behind a reply."""

from audit.models import Evidence
from chat.runs.models import Run
from tenants.actor import Actor


def evidence_of(actor: Actor, run: Run, evidence_id: object) -> Evidence:
    """Of this run or, since a reply can refer back, of another in its thread."""
    rows = Evidence.objects.visible_to(actor).filter(thread_id=run.thread_id)
    return rows.get_or_not_found(evidence_id)
