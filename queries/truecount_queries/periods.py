"""Time, as whole nanoseconds since 1970."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from truecount_queries.errors import BadParameter

SECOND = 10**9
HOUR = 3600 * SECOND
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = 47_513 * DAY  # the month after 2100-01-01, to which later times are clamped

_UNITS = {"s": SECOND, "m": 60 * SECOND, "h": HOUR, "d": DAY, "w": 7 * DAY}
_RELATIVE = re.compile(r"([0-9]{1,9})([smhdw])")
_ABSOLUTE = re.compile(
    r"(?P<whole>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?)(?:(?<=:\d\d:\d\d)\.(?P<part>\d{1,9}))?"
    # A plus sign that was not escaped in the URL arrives as a space.
    r"(?P<zone>(?<=\d)(?:Z|[-+ ]\d\d:\d\d))?",
    re.ASCII,
)
_OF_CALENDAR = re.compile(
    r"(?P<year>(?:19|2[01])\d\d)(?:-?Q(?P<quarter>[1-4])|-(?P<month>\d\d)(?:-(?P<day>\d\d))?)?",
    re.ASCII | re.I,
)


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
        raise BadParameter("tz", f"tz={name!r} is not an IANA time zone such as Europe/Paris.")
    return ZoneInfo(name)


def length(text: str) -> timedelta | None:
    """Of a text such as `7d`, unless it is no such text or is over a century."""
    found = _RELATIVE.fullmatch(text)
    time = int(found[1]) * _UNITS[found[2]] if found else 0
    return timedelta(seconds=time // SECOND) if 0 < time < END_OF_TIME else None


def parse(name: str, text: str, tz: ZoneInfo, now: int) -> int:
    """RFC 3339, a date or a time in `tz`, a length of time ago such as `7d`, or `now`."""
    text = text.strip()
    try:
        if text.lower() == "now":
            time = now
        elif relative := _RELATIVE.fullmatch(text):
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
        forms = "2026-03-01, 2026-03-01T09:30:00Z, now, or a time ago: 7d, 12h"
        raise BadParameter(name, f"{name}={text!r} is not a time. Use {forms}.") from None
    return min(max(time, 0), END_OF_TIME)


def is_of_calendar(text: str) -> bool:
    """Says whether a text is written like a year, a quarter, a month or a day."""
    return bool(_OF_CALENDAR.fullmatch(text.strip()))


def stretch(name: str, text: str, tz: ZoneInfo, now: int) -> tuple[int, int]:
    """The start and the end of a year, quarter, month or day in `tz`, or of `FROM..TO`."""
    first, dots, last = text.partition("..")
    start = end = 0
    if dots:
        start = parse(name, first, tz, now) if first else 0
        end = parse(name, last, tz, now) if last else END_OF_TIME
    elif found := _OF_CALENDAR.fullmatch(text.strip()):
        with suppress(ValueError):  # there is no such month or day
            start, end = (min(max(nanoseconds(its), 0), END_OF_TIME) for its in _ends(found, tz))
    if start >= end:
        forms = "2026-03, 2026-Q1, 2026-03-01..2026-03-08, 14d..7d or 7d.."
        raise BadParameter(name, f"{name}={text!r} is no period such as {forms}")
    return start, end


def month_of(time: int, tz: ZoneInfo) -> tuple[int, int]:
    return stretch("month", f"{datetime.fromtimestamp(time // SECOND, tz):%Y-%m}", tz, time)


def _ends(found: re.Match[str], tz: ZoneInfo) -> tuple[datetime, datetime]:
    month = 3 * int(found["quarter"]) - 2 if found["quarter"] else int(found["month"] or 1)
    start = datetime(int(found["year"]), month, int(found["day"] or 1), tzinfo=tz)
    if found["day"]:
        return start, start + timedelta(days=1)
    years, months = divmod(month - 1 + (3 if found["quarter"] else 1 if found["month"] else 12), 12)
    return start, start.replace(year=start.year + years, month=months + 1)
