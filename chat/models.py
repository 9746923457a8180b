"""Django looks here; the models live with their subjects."""

from chat.agents import models as agents  # noqa: F401
from chat.runs import models as runs  # noqa: F401
from chat.threads import models as threads  # noqa: F401
