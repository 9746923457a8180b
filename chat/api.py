"""The app's REST routes."""

from chat.agents import api as agents
from chat.live import api as live
from chat.runs import api as runs

routes = [*agents.routes, *runs.routes, *live.routes]
