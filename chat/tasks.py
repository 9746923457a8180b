"""Celery looks here; the tasks live with their subjects."""

from chat.runs import tasks as runs  # noqa: F401
