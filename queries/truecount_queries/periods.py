"""Time, as whole nanoseconds since 1970, and the rollups that cover a period exactly."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from truecount_queries.errors import Invalid

SECOND = 10**9
HOUR = 3600 * SECOND
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = 47_513 * DAY  # the month after 2100-01-01, to which later times are clamped

# The stretches of a period, each with the grain that serves it and the parameters that bound it.
STRETCHES = (
    ("row", "from", "hours_from"),
    ("hour", "hours_from", "days_from"),
    ("day", "days_from", "months_from"),
    ("month", "months_from", "months_to"),
    ("day", "months_to", "days_to"),
    ("hour", "days_to", "hours_to"),
    ("row", "hours_to", "to"),
)

_UNITS = {"s": SECOND, "m": 60 * SECOND, "h": HOUR, "d": DAY, "w": 7 * DAY}
_RELATIVE = re.compile(r"([0-9]{1,9})([smhdw])")
_ABSOLUTE = re.compile(
    r"(?P<whole>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?)(?:(?<=:\d\d:\d\d)\.(?P<part>\d{1,9}))?"
    # A plus sign that was not escaped in the URL arrives as a space.
    r"(?P<zone>(?<=\d)(?:Z|[-+ ]\d\d:\d\d))?",
    re.ASCII,
)
_MODERN = range(2016, 2040)


def nanoseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1) * 1000


def rfc3339(time: int) -> str:
    whole, part = divmod(time, SECOND)
    fraction = f".{part:09d}".rstrip("0") if part else ""
    return f"{EPOCH + timedelta(seconds=whole):%Y-%m-%dT%H:%M:%S}{fraction}Z"


@cache
def _zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})


def zone(name: str) -> ZoneInfo:
    if name != "UTC" and name not in _zones():
        raise Invalid(f"tz={name!r} is not an IANA time zone such as Europe/Paris.", code="invalid_parameter")
    return ZoneInfo(name)


def length(text: str) -> timedelta | None:
    """Of a text such as `7d`, unless it is no such text or is over a century."""
    found = _RELATIVE.fullmatch(text)
    time = int(found[1]) * _UNITS[found[2]] if found else 0
    return timedelta(seconds=time // SECOND) if 0 < time < END_OF_TIME else None


def parse(name: str, text: str, tz: ZoneInfo, now: int) -> int:
    """RFC 3339, a date or a time in `tz`, or a length of time ago such as `7d`."""
    try:
        if relative := _RELATIVE.fullmatch(text):
            time = now - int(relative[1]) * _UNITS[relative[2]]
        elif (absolute := _ABSOLUTE.fullmatch(text.upper())) and (
            ":" in absolute["whole"] or not absolute["zone"]
        ):
            moment = datetime.fromisoformat(absolute["whole"] + (absolute["zone"] or "").replace(" ", "+"))
            time = nanoseconds(moment if moment.tzinfo else moment.replace(tzinfo=tz))
            time += int((absolute["part"] or "").ljust(9, "0"))
        else:
            raise ValueError
    except ValueError:
        raise Invalid(
            f"{name}={text!r} is not a time. Use 2026-03-01, 2026-03-01T09:30:00Z, or a time ago: 7d, 12h.",
            code="invalid_parameter",
        ) from None
    return min(max(time, 0), END_OF_TIME)


def cover(start: int, end: int, *, hours_from: int | None, coarsest: str) -> dict[str, int]:
    """Splits a period into whole months, the whole days and hours around them, and the cut edges.

    Rollups serve only from `hours_from` on, and not at all if it is None.
    """
    hours = (end, end) if hours_from is None else _whole(max(start, hours_from), end, HOUR)
    days = (hours[1], hours[1]) if coarsest == "hour" else _whole(*hours, DAY)
    months = _whole_months(*days) if coarsest == "month" else (days[1], days[1])
    return {
        "from": start,
        "hours_from": hours[0],
        "days_from": days[0],
        "months_from": months[0],
        "months_to": months[1],
        "days_to": days[1],
        "hours_to": hours[1],
        "to": end,
    }


@cache
def on_the_hour_since(tz: ZoneInfo) -> int | None:
    """From when a zone's hours have begun with UTC's, so that hourly rollups fit its buckets."""
    offsets = (datetime(year, month, 1, tzinfo=tz).utcoffset() for year in _MODERN for month in range(1, 13))
    if any(offset and offset % timedelta(hours=1) for offset in offsets):
        return None
    return nanoseconds(datetime(_MODERN[0], 1, 1, tzinfo=UTC))


def _whole(start: int, end: int, size: int) -> tuple[int, int]:
    first, last = -(-start // size) * size, end // size * size
    return (first, last) if first < last else (end, end)


def _whole_months(start: int, end: int) -> tuple[int, int]:
    """Of whole days."""

    def month_of(time: int) -> int:
        return nanoseconds((EPOCH + timedelta(days=time // DAY)).replace(day=1))

    first, last = month_of(month_of(start - DAY) + 32 * DAY), month_of(end)
    return (first, last) if first < last else (end, end)
