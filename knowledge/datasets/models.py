"""A snapshot: the tables that one import made of one upload. It is never changed."""

from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q

from knowledge.datasets.manifests import Manifest
from knowledge.models import Item, Revision
from tenants.rows import TenantRow

if TYPE_CHECKING:
    from tenants.actor import Actor


class Snapshot(TenantRow):
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="snapshots")
    file = models.FileField(max_length=200)  # a DuckDB database
    table_names = models.JSONField()  # for SQL, in the manifest's order
    recorded = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.id)

    @classmethod
    def visible(cls, actor: "Actor") -> Q:
        return Q(revision__item__in=Item.objects.visible_to(actor))

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.model_validate(self.recorded)
