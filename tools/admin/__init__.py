"""The admin's pages for tools. A kind with a page of its own is imported here."""

from tools.admin import cards, pages, plugins  # noqa: F401
