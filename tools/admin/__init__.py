"""The admin's pages for tools. A kind with a page of its own is imported here."""

import tools.admin.pages  # noqa: F401
