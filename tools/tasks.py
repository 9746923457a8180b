"""The app's work on the jobs queue."""

from tools.connecting import read_description

__all__ = ["read_description"]
