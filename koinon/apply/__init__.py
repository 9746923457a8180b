"""`koinon apply`: creates or updates an organisation's configuration from a file."""

from koinon.apply.reading import read
from koinon.apply.sections import apply

__all__ = ["apply", "read"]
