"""Works out what saving a proposal would do now, or why it is refused. It writes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from uuid import UUID

from django.utils.translation import gettext as _

from chat.memory.exchanges import receipt_of
from chat.runs.models import Run
from chat.runs.sources import require_access
from chat.saving.audience import check_audience, teams_reading
from chat.saving.bodies import (
    TEXT_CHARACTERS,
    Destination,
    ReplacedDocument,
    SaveEffect,
    SourceBehind,
)
from chat.saving.models import Proposal
from chat.threads.models import Message
from chat.threads.parts import PARTS, CitationPart
from knowledge.formats import Unreadable
from knowledge.formats.text import decode
from knowledge.items import writable_collection
from knowledge.models import Collection, Item, Kind, Revision, State
from knowledge.tree import Tree
from tenants.actor import Actor
from tenants.errors import Conflict, Invalid
from tools.models import Tool


def effect_of(actor: Actor, proposal: Proposal) -> SaveEffect:
    run, tree = proposal.run, Tree.of(actor.tenant_id)
    collection = writable_collection(actor, proposal.collection_id)
    require_access(actor, [run], run.item_ids, run.source_tool_ids)
    items = list(Item.objects.of(run.tenant_id).filter(id__in=run.item_ids).order_by("name", "id"))
    tools = list(Tool.objects.of(run.tenant_id).filter(id__in=run.source_tool_ids).order_by("slug"))
    check_audience(tree, collection, run, items, tools)
    return SaveEffect(
        proposal_id=proposal.id,
        revision=proposal.revision,
        action="publish" if proposal.publish else "save_draft",
        destination=_destination(tree, _names(actor), collection.id),
        teams=sorted(map(str, teams_reading(tree, collection))),
        privacy_level=tree.level(collection.id),
        title=proposal.title,
        before=_before(collection, proposal.replaces_id) if proposal.replaces_id else None,
        after=proposal.text,
        evidence=list(_evidence(run, items, tools)),
        remembered=receipt_of(run),
    )


def destinations(actor: Actor) -> list[Destination]:
    tree, names = Tree.of(actor.tenant_id), _names(actor)
    writable = (id for id in names if actor.can(Collection.WRITE, tree.nodes[id].space_id))
    return sorted((_destination(tree, names, id) for id in writable), key=lambda each: each.path)


def replaceable(collection: Collection, item_id: UUID) -> Item:
    if not (item := collection.items.filter(id=item_id, kind=Kind.DOCUMENT).first()):
        raise Invalid.field("replaces_id", _("That collection holds no such document."))
    return item


def _names(actor: Actor) -> dict[UUID, str]:
    return dict(Collection.objects.visible_to(actor).values_list("id", "name"))


def _destination(tree: Tree, names: Mapping[UUID, str], id: UUID) -> Destination:
    return Destination(id=id, path=[names[at] for at in reversed(tree.lineage(id)) if at in names])


def _before(collection: Collection, item_id: UUID) -> ReplacedDocument:
    item = replaceable(collection, item_id)
    if (text := _as_written(item.revision)) is None:
        if item.state in (State.QUEUED, State.READING):
            detail = _("That document is still being read. Try again in a moment.")
            raise Conflict(detail, code="ITEM_NOT_READY")
        text = _as_read(item.revision)
    return ReplacedDocument(
        item_id=item.id,
        revision_id=item.revision_id,
        title=item.name,
        published=not item.draft,
        text=text[:TEXT_CHARACTERS],
        truncated=len(text) > TEXT_CHARACTERS,
    )


def _as_written(revision: Revision) -> str | None:
    if not revision.name.lower().endswith((".md", ".txt")) or revision.size > 4 * TEXT_CHARACTERS:
        return None
    with revision.file.open("rb") as file:
        try:
            return decode(file.read())
        except Unreadable:
            return None


def _as_read(revision: Revision) -> str:
    text = ""
    for passage in revision.passages.order_by("position").iterator(200):
        text += passage.text[passage.overlap :] if passage.overlap else f"\n\n{passage.text}"
        if len(text) > TEXT_CHARACTERS + 2:
            break
    return text.removeprefix("\n\n")


def _evidence(run: Run, items: Sequence[Item], tools: Sequence[Tool]) -> Iterator[SourceBehind]:
    parts = PARTS.validate_python(Message.objects.of(run.tenant_id).get(id=run.message_id).parts)
    cited = [part for part in parts if isinstance(part, CitationPart) and part.quotation]
    for item in items:
        source = SourceBehind.model_validate(item)
        source.quotations = list({c.quotation: 0 for c in cited if c.source == item.name})
        yield source
    for tool in tools:
        yield SourceBehind(kind="tool", id=tool.id, name=tool.name)
