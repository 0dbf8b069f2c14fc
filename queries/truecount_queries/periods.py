"""Time, as whole nanoseconds since 1970."""

import re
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
