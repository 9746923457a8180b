"""The app's REST routes."""

from chat.agents import api as agents
from chat.live import api as live
from chat.runs import api as runs
from chat.sidebar import api as sidebar

routes = [*agents.routes, *sidebar.routes, *runs.routes, *live.routes]
