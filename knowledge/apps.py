"""Registers the app, its search index, and what follows a deletion."""

from functools import partial
from pathlib import Path
from typing import Any

from django.apps import AppConfig
from django.db import connection, transaction
from django.db.models.signals import post_delete, post_migrate
from django.utils.translation import gettext_lazy as _

from tenants import hooks


def _create_index(**_: object) -> None:
    if "knowledge_passage" in connection.introspection.table_names():
        with transaction.atomic():
            connection.connection.execute((Path(__file__).parent / "search/tables.sql").read_text())


def _watch_datasets(**_: object) -> None:
    if "knowledge_item" in connection.introspection.table_names():
        connection.connection.execute((Path(__file__).parent / "datasets/stamps.sql").read_text())


def _delete_file(instance: Any, **_: object) -> None:
    transaction.on_commit(partial(instance.file.storage.delete, instance.file.name), robust=True)


def _erase(erasure: hooks.Erasure) -> None:
    from knowledge.private import erase

    erase(erasure)


class KnowledgeConfig(AppConfig):
    name = "knowledge"
    verbose_name = _("Library")

    def ready(self) -> None:
        from knowledge.datasets.models import Snapshot

        post_migrate.connect(_create_index, sender=self)
        post_migrate.connect(_watch_datasets, sender=self)
        post_delete.connect(_delete_file, sender=Snapshot)
        post_delete.connect(_delete_file, sender="knowledge.Revision")
        hooks.erase.connect(_erase)
