"""Wires the hooks through which lower apps reach higher ones."""

from django.apps import AppConfig


class KoinonConfig(AppConfig):
    name = "koinon"

    def ready(self) -> None:
        import koinon.celery  # noqa: F401  (tasks are sent through this application)
