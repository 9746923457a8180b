"""The log fills itself, and is for all administrators."""

from audit.models import Entry

SHARED = (Entry,)
