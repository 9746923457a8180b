"""What people see of a dataset and may correct in it, and where a snapshot came from."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import Field, StringConstraints

from knowledge import items
from knowledge.bodies import ItemState
from knowledge.datasets import wording
from knowledge.datasets.cells import Cell
from knowledge.datasets.manifests import Column, ColumnChoices, Manifest, Table, TableChoices
from knowledge.datasets.models import Snapshot
from knowledge.datasets.snapshots import choices_of
from knowledge.models import Collection, Item, Kind, State
from tenants import hooks
from tenants.actor import Actor
from tenants.api.bodies import Body, Shown
from tenants.configuration import take_turn
from tenants.errors import Conflict, Invalid
from tenants.text import storable_json

UNKNOWN: Literal["unknown"] = "unknown"


class ColumnPreview(Shown):
    name: str
    type: str
    unit: str
    description: str
    chosen: ColumnChoices


class TablePreview(Shown):
    name: str
    sheet: str | None
    header_row: int | None
    rows: int
    columns: list[ColumnPreview]
    sample: list[list[Cell]]
    steps: list[wording.StepShown]


class DatasetPreview(Shown):
    id: UUID
    state: ItemState
    snapshot_id: UUID | None
    can_edit: bool
    tables: list[TablePreview]
    questions: list[wording.QuestionShown]


class ColumnCorrection(ColumnChoices):
    description: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)] = ""


class TableCorrection(TableChoices):
    columns: dict[str, ColumnCorrection] = {}  # type: ignore[assignment]


class DatasetCorrection(Body):
    tables: dict[str, TableCorrection] = Field(
        description="By name. What is left out stays as it is, and null takes a choice back."
    )


class TableProvenance(Shown):
    name: str
    sheet: str | None = Field(description="Null if the format has no sheets.")
    header_row: int | None
    rows: int
    columns: list[Column]
    transformations: list[wording.StepShown]


class Provenance(Shown):
    snapshot_id: UUID
    dataset_id: UUID
    revision_id: UUID
    is_current: bool
    imported_at: datetime
    engine: str
    file_name: str
    file_format: str
    file_size: int
    file_sha256: str
    upstream: Literal["unknown"] = Field(UNKNOWN, description="Where the file's data came from.")
    granularity: Literal["sheet"] = "sheet"
    notice: str
    tables: list[TableProvenance]


def _steps(manifest: Manifest, table: Table) -> list[wording.StepShown]:
    return list(map(wording.step, [*manifest.steps, *table.steps]))


def _dataset(actor: Actor, key: object) -> Item:
    datasets = Item.objects.visible_to(actor).filter(kind=Kind.DATASET)
    return datasets.select_related("revision", "collection").get_or_not_found(key)


def _tables(item: Item) -> tuple[Manifest, dict[str, Table]]:
    details = item.revision.details
    manifest = Manifest(**details.get("manifest", {"format": "", "engine": "", "tables": []}))
    names = (table["name"] for table in details.get("tables", ()))
    return manifest, dict(zip(names, manifest.tables, strict=True))


def preview(actor: Actor, key: object) -> DatasetPreview:
    return preview_of(actor, _dataset(actor, key))


def preview_of(actor: Actor, item: Item) -> DatasetPreview:
    (manifest, tables), details = _tables(item), item.revision.details
    choices, shown = choices_of(item.revision), []
    for name, table in tables.items():
        described = details["descriptions"].get(table.key, {})
        chosen = choices.get(table.key, TableChoices()).columns
        columns = [
            ColumnPreview(
                **dict(column),
                description=described.get(column.name, ""),
                chosen=chosen.get(column.name, ColumnChoices()),
            )
            for column in table.columns
        ]
        own = {"name": name, "columns": columns, "steps": _steps(manifest, table)}
        shown.append(TablePreview.model_validate(dict(table) | own))
    asking = tables if item.state == State.NEEDS_INPUT else {}
    return DatasetPreview.model_validate(
        {
            "id": item.id,
            "state": item.state,
            "snapshot_id": details.get("snapshot_id"),
            "can_edit": not item.collection
            or actor.can(Collection.WRITE, item.collection.space_id),
            "tables": shown,
            "questions": [
                wording.question(q, t, n) for n, t in asking.items() for q in t.questions
            ],
        }
    )


@transaction.atomic
def correct(actor: Actor, key: object, correction: DatasetCorrection) -> DatasetPreview:
    """Anything but a description has the file imported again, as a new snapshot."""
    take_turn(actor)
    item = _dataset(actor, key)
    if item.collection:
        actor.require(Collection.WRITE, item.collection.space_id)
    if item.state in (State.QUEUED, State.READING):
        raise Conflict(_("The file is being read. Try again when it is done."), code="ITEM_BUSY")
    tables, details = _tables(item)[1], item.revision.details
    before = choices_of(item.revision)
    choices = choices_of(item.revision)
    for name, changes in correction.tables.items():
        if not (table := tables.get(name)):
            raise Invalid.field("tables", _("There is no table %(name)s.") % {"name": name[:80]})
        chosen = choices.get(table.key, TableChoices())
        chosen = chosen.model_copy(
            update=changes.model_dump(exclude_unset=True, exclude={"columns"})
        )
        for column, change in changes.columns.items():
            if column not in (each.name for each in table.columns):
                detail = _("There is no column %(name)s.") % {"name": column[:80]}
                raise Invalid.field("columns", detail)
            update = change.model_dump(exclude_unset=True)
            if "description" in update:
                described = details["descriptions"].setdefault(table.key, {})
                described[column] = storable_json(update.pop("description"))
            if update:
                known = chosen.columns.get(column, ColumnChoices())
                chosen.columns[column] = known.model_copy(update=update)
        if chosen != before.get(table.key, TableChoices()):
            choices[table.key] = chosen
    details["choices"] = {key: chosen.model_dump() for key, chosen in choices.items()}
    item.revision.save(update_fields=["details"])
    if choices != before:
        items.reread(item)
    if item.collection:
        after = {"tables": list(correction.tables)}
        hooks.changed(hooks.Change(actor, "item.corrected", str(item.id), item.name, after=after))
    return preview_of(actor, item)


def provenance(actor: Actor, snapshot_id: object) -> Provenance:
    snapshots = Snapshot.objects.visible_to(actor).select_related("revision__item")
    snapshot = snapshots.get_or_not_found(snapshot_id)
    revision, manifest = snapshot.revision, snapshot.manifest
    latest = revision.details.get("snapshot_id") == str(snapshot.id)
    return Provenance(
        snapshot_id=snapshot.id,
        dataset_id=revision.item_id,
        revision_id=revision.id,
        is_current=latest and revision.item.revision_id == revision.id,
        imported_at=snapshot.created_at,
        engine=manifest.engine,
        file_name=revision.name,
        file_format=manifest.format,
        file_size=revision.size,
        file_sha256=revision.sha256,
        notice=_(
            "This was written down at import. It traces a table to a file and a sheet, and not to "
            "a row or a cell. Anything else is unknown."
        ),
        tables=[
            TableProvenance.model_validate(
                dict(table) | {"name": name, "transformations": _steps(manifest, table)}
            )
            for name, table in zip(snapshot.table_names, manifest.tables, strict=True)
        ],
    )
