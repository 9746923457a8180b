"""Indexes large backlogs in the jobs worker, so that no search has many entries to index."""

import logging
import threading
import time

from django.db import connection

from chat.sidebar.search.services import catch_up
from tenants.database import query

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 60
BACKLOG_ENTRIES = 400  # Fewer are left for their owner's next search.

_BEHIND = """
SELECT owner_id, space_id FROM chat_searchentry WHERE terms IS NULL
GROUP BY owner_id, space_id HAVING count(*) >= %s
"""


def sweep() -> None:
    for owner, space in query(_BEHIND, [BACKLOG_ENTRIES]):
        catch_up(owner, space)


def start_sweeping() -> None:
    def keep_sweeping() -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            try:
                sweep()
            except Exception as error:
                logger.warning("Indexing for search failed, and will be tried again: %r", error)
            finally:
                connection.close()

    threading.Thread(target=keep_sweeping, name="search-index", daemon=True).start()
