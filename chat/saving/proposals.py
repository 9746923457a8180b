"""Edit, review, confirm and cancel. A review is a signed statement, so it needs no row."""

import hashlib
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.core import signing
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel

from chat.runs.models import Run
from chat.saving.bodies import (
    Action,
    Confirmation,
    ProposalEdit,
    ProposalInfo,
    SaveEffect,
    SaveReview,
    SavingOptions,
)
from chat.saving.effects import destinations, effect_of, replaceable
from chat.saving.models import Proposal, ProposalState
from chat.threads.events import State
from knowledge import items
from tenants import hooks
from tenants.actor import Actor
from tenants.configuration import take_turn
from tenants.errors import Conflict, Invalid, RevisionConflict

REVIEW_LIFETIME = timedelta(minutes=10)
_SALT = "koinon.saving.review"


class _Reviewed(BaseModel):
    """What a review's token says."""

    id: UUID
    proposal_id: UUID
    revision: int
    action: Action
    digest: str
    expires_at: datetime


def own_proposal(actor: Actor, proposal_id: object, *, lock: bool = False) -> Proposal:
    rows = Proposal.objects.visible_to(actor)
    return (rows.select_for_update(of=["self"]) if lock else rows).get_or_not_found(proposal_id)


def options_for(actor: Actor, run_id: object) -> SavingOptions:
    saved = _completed(actor, run_id).proposals.filter(state=ProposalState.SAVED)
    shown = [ProposalInfo.model_validate(each) for each in saved.order_by("created_at")]
    return SavingOptions(destinations=destinations(actor), saved=shown)


def propose(actor: Actor, run_id: object, wanted: ProposalEdit) -> Proposal:
    run = _completed(actor, run_id)
    return _revise(actor, Proposal(tenant_id=run.tenant_id, run=run), wanted)


@transaction.atomic
def edit(actor: Actor, proposal_id: object, wanted: ProposalEdit) -> Proposal:
    """Makes the next revision, which ends every review of the last."""
    return _revise(actor, own_proposal(actor, proposal_id, lock=True), wanted)


def review(actor: Actor, proposal_id: object, revision: int) -> SaveReview:
    proposal = own_proposal(actor, proposal_id)
    _require_open(proposal)
    if revision != proposal.revision:
        raise RevisionConflict
    effect = effect_of(actor, proposal)
    reviewed = _Reviewed(
        id=uuid4(),
        digest=_digest(effect),
        expires_at=timezone.now() + REVIEW_LIFETIME,
        **dict(effect),
    )
    token = signing.dumps(reviewed.model_dump(mode="json"), salt=_SALT)
    return SaveReview(id=reviewed.id, token=token, expires_at=reviewed.expires_at, **dict(effect))


@transaction.atomic
def confirm(actor: Actor, proposal_id: object, given: Confirmation) -> Proposal:
    """A repeat gets the same reply, and saves nothing."""
    take_turn(actor)  # Nobody's access changes between the last check and the write.
    actor = actor.refreshed()
    proposal = own_proposal(actor, proposal_id, lock=True)
    reviewed = _read(given.review_token, proposal)
    if given.action != reviewed.action:
        raise Conflict(_("That is not what was reviewed."), code="ACTION_MISMATCH")
    if proposal.state == ProposalState.SAVED and reviewed.revision == proposal.revision:
        return proposal
    _require_open(proposal)
    if reviewed.expires_at <= timezone.now():
        raise Conflict(_("This review has expired. Review it again."), code="REVIEW_EXPIRED")
    effect = effect_of(actor, proposal)
    if _digest(effect) != reviewed.digest:
        detail = _("Something has changed since this was reviewed. Review it again.")
        raise Conflict(detail, code="REVIEW_OUTDATED")
    if effect.remembered and given.consent != reviewed.id:
        detail = _("This reply drew on memory. Saving it needs your consent, for this review.")
        raise Conflict(detail, code="CONSENT_REQUIRED")
    _store(actor, proposal)
    return proposal


@transaction.atomic
def cancel(actor: Actor, proposal_id: object, revision: int) -> Proposal:
    proposal = own_proposal(actor, proposal_id, lock=True)
    _require_unsaved(proposal)
    if revision != proposal.revision:
        raise RevisionConflict
    proposal.state = ProposalState.CANCELLED
    proposal.save(update_fields=["state"])
    return proposal


def _completed(actor: Actor, run_id: object) -> Run:
    run = Run.objects.visible_to(actor).get_or_not_found(run_id)
    if run.state != State.COMPLETED:
        raise Conflict(_("Only a completed reply can be saved."), code="REPLY_NOT_COMPLETED")
    return run


def _revise(actor: Actor, proposal: Proposal, wanted: ProposalEdit) -> Proposal:
    _require_unsaved(proposal)
    collection = items.writable_collection(actor, wanted.collection_id)
    if wanted.replaces_id:
        replaceable(collection, wanted.replaces_id)
    proposal.advance_revision(wanted.expected_revision)
    proposal.title, proposal.text, proposal.publish = wanted.title, wanted.text, wanted.publish
    proposal.collection_id, proposal.replaces_id = collection.id, wanted.replaces_id
    proposal.state = ProposalState.OPEN
    proposal.save()
    return proposal


def _require_unsaved(proposal: Proposal) -> None:
    if proposal.state == ProposalState.SAVED:
        raise Conflict(_("This has been saved already."), code="ALREADY_SAVED")


def _require_open(proposal: Proposal) -> None:
    _require_unsaved(proposal)
    if proposal.state == ProposalState.CANCELLED:
        raise Conflict(_("This revision was cancelled."), code="PROPOSAL_CANCELLED")


def _digest(effect: SaveEffect) -> str:
    return hashlib.sha256(effect.model_dump_json().encode()).hexdigest()


def _read(token: str, proposal: Proposal) -> _Reviewed:
    try:
        reviewed = _Reviewed.model_validate(signing.loads(token, salt=_SALT))
    except signing.BadSignature:
        reviewed = None
    if not reviewed or reviewed.proposal_id != proposal.id:
        raise Invalid.field("review_token", _("This is not a review of this proposal."))
    return reviewed


def _store(actor: Actor, proposal: Proposal) -> None:
    """The document gets the title and the text, and nothing about any thread."""
    name = proposal.title.replace("/", "-").replace("\\", "-")
    file = ContentFile(proposal.text.encode(), f"{name}.md")
    fields = {"name": proposal.title, "draft": not proposal.publish}
    if proposal.replaces_id:
        item = items.replace(actor, proposal.replaces_id, file, **fields)
    else:
        collection = items.writable_collection(actor, proposal.collection_id)
        item = items.add(actor, collection, file, **fields)
    proposal.state, proposal.item_id = ProposalState.SAVED, item.id
    proposal.save(update_fields=["state", "item_id"])
    facts = {"published": proposal.publish, "with_memory": bool(proposal.run.remembered)}
    hooks.changed(hooks.Change(actor, "reply.saved", str(item.id), item.name, after=facts))
