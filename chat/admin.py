"""Where Django looks for the app's admin pages."""

import chat.agents.admin  # noqa: F401
