"""Finds a meeting time across time zones, lets the person pick one, and hides joining links."""

from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field

from filters.kinds import Matcher
from filters.kinds.pattern import Pattern, StreamedPattern
from filters.models import Filter
from tools.plugins import FilterKind, Function, Invocation, Manifest, ToolRenderer

OPENS, LAST_START = time(9), time(16)
JOINING_LINK = r"https://([\w-]+\.)?(zoom\.us/j|meet\.google\.com|teams\.microsoft\.com/l)/\S+"


def find_meeting_times(
    call: Invocation, day: date, zones: Annotated[list[ZoneInfo], Field(max_length=20)]
) -> list[datetime]:
    """Lists the hours of a day that lie within 9 to 17 for the user and in all these IANA zones."""
    own = _zone_of(call)
    first = datetime.combine(day, OPENS, own)
    starts = (first + timedelta(hours=hours) for hours in range(LAST_START.hour - OPENS.hour + 1))
    return [
        start.astimezone(UTC)
        for start in starts
        if all(OPENS <= start.astimezone(zone).time() <= LAST_START for zone in zones)
    ]


def in_my_zone(call: Invocation, times: list[AwareDatetime]) -> dict[str, object]:
    """The times in the zone of the person's profile, which need not be their browser's."""
    zone = _zone_of(call)
    return {"zone": zone.key, "labels": [f"{it.astimezone(zone):%a %d %b, %H:%M}" for it in times]}


def _zone_of(call: Invocation) -> ZoneInfo:
    return ZoneInfo(call.actor.time_zone or "UTC")


def _joining_links(row: Filter, streamed: bool) -> list[Matcher]:
    return [StreamedPattern(JOINING_LINK, 1000) if streamed else Pattern(JOINING_LINK)]


manifest = Manifest(
    name="Meetings",
    description="Finds a time that suits people in several time zones.",
    tools=[Function(find_meeting_times, read_only=True)],
    page_functions=[Function(in_my_zone, read_only=True)],
    filters=[FilterKind("links", "Links that join a meeting", (), _joining_links)],
    slots=[ToolRenderer(function="pick_time", tag="meeting-times", script="meeting-times.js")],
    static=Path(__file__).with_name("static"),
)
