"""Saving a reply to the Library."""
