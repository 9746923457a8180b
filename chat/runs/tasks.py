"""Wakes a generation worker. The queue itself is in PostgreSQL, so a lost task costs a second."""

import logging
import threading
import time
from functools import cache

from celery import shared_task
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

APART_SECONDS = 0.1  # In a burst, one task and one claim serve several questions.


@shared_task
def claim_runs() -> None:
    from chat.runs.engine import engine

    engine().wake()


def wake_a_worker() -> None:
    """Returns at once, even if Redis hangs. A burst of calls sends few tasks."""
    _wanted().set()


@cache
def _wanted() -> threading.Event:
    wanted = threading.Event()

    def send() -> None:
        while wanted.wait():
            wanted.clear()
            try:
                claim_runs.apply_async(queue="generation", retry=False)
            except OperationalError as error:
                logger.warning("Redis is away, so workers are polling: %s", error)
            time.sleep(APART_SECONDS)

    threading.Thread(target=send, name="waker", daemon=True).start()
    return wanted
