"""The Celery application, with its two queues: `generation` and `jobs`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "koinon.settings")
# `manage.py check` covers these; in a worker they would load every URL and view.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("koinon")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()
