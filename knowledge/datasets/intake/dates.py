"""Reads a date or a time as people write it."""

import re
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import NamedTuple

_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})0*)?)?"
    r"(?: ?(?P<half>[ap])\.? ?m\.?)?"
)
_TIME = re.compile(_CLOCK, re.IGNORECASE | re.ASCII)
_WITH_TIME = re.compile(
    rf"(?P<day>.+?)(?:T|,? +){_CLOCK} ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?",
    re.IGNORECASE | re.ASCII,
)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d{4})年(\d\d?)月(\d\d?)日", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
_DAY, _MONTH, _YEAR = (
    r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?",
    r"(?P<m>[^\W\d]+)\.?",
    r"(?P<y>\d{4}|\d\d)",
)
_NAMED = [
    re.compile(rf"(?:[^\W\d]+, )?{pattern}")
    for pattern in (
        rf"{_DAY}(?: de |[-/ ])?{_MONTH}(?: de |, |[-/ ])?{_YEAR}",
        rf"{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
    )
]
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001


class Moment(NamedTuple):
    day_first: datetime | None
    month_first: datetime | None
    zoned: bool = False  # It had an offset, and is now in UTC.
    short_year: bool = False


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {"sept": 9} | {
        name.lower().rstrip("."): number
        for language in ("nl", "it", "pt", "de", "fr", "es", "en")
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in names.items()
    }


def _clock(match: re.Match[str]) -> time | None:
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if half := match["half"]:
        hour = hour % 12 + 12 * (half in "pP") if hour <= 12 else 24
    if hour > 23 or minute > 59 or second > 59:
        return None
    return time(hour, minute, second, int((match["fraction"] or "").ljust(6, "0")))


def read_time(text: str) -> time | None:
    """Without seconds, `12:30` may as well be a score or a duration."""
    match = _TIME.fullmatch(text)
    return _clock(match) if match and (match["second"] or match["half"]) else None


def read_date(text: str) -> Moment | None:
    if not 6 <= len(text) <= 60:
        return None
    clock, zone = time(), ""
    if ":" in text:
        if not (match := _WITH_TIME.fullmatch(text)) or (read := _clock(match)) is None:
            return None
        text, clock, zone = match["day"], read, (match["zone"] or "").upper()
    if not (parts := _parts(text)):
        return None
    year, readings = parts

    def moment(day: int, month: int) -> datetime | None:
        full = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
        try:
            local = datetime.combine(datetime(full, month, day), clock)  # noqa: DTZ001
            if zone[:1] not in ("+", "-"):
                return local
            aware = datetime.fromisoformat(local.isoformat() + zone)
            return aware.astimezone(UTC).replace(tzinfo=None)
        except (ValueError, OverflowError):
            return None

    first, last = moment(*readings[0]), moment(*readings[-1])
    return Moment(first, last, bool(zone), len(year) == 2) if first or last else None


def _parts(text: str) -> tuple[str, list[tuple[int, int]]] | None:
    """The year as written, and each (day, month) that the rest may mean."""
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = match.group(1, 3, 4) if match[1] else match.group(5, 6, 7)
        return year, [(int(day), int(month))]
    if match := _YEAR_LAST.fullmatch(text):
        first, second = int(match[1]), int(match[3])
        is_version = match[2] == "." and len(match[4]) == 2 and len(text) < 8
        return None if is_version else (match[4], [(first, second), (second, first)])
    for pattern in _NAMED:
        if (match := pattern.fullmatch(text)) and (month := _months().get(match["m"].lower())):
            return match["y"], [(int(match["d"]), month)]
    return None


def date_from_number(number: Decimal) -> datetime | None:
    """A spreadsheet's day count, or digits such as 20260403."""
    if 60 < number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    digits = str(number)
    moment = len(digits) == 8 and read_date(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}")
    return moment.day_first if moment else None
