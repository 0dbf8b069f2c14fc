"""Times as people and spreadsheets write them.

A `ValueError`'s message is shown after the cell's text, as in "'x' is not a date".
"""

import calendar
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property
from typing import Literal, TypeAlias

DateOrder: TypeAlias = Literal["dmy", "mdy"]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_END = datetime(2200, 1, 1, tzinfo=UTC)  # within what a count of nanoseconds can hold
_UNREADABLE = "is not a date or time that can be read; write it like 2026-03-31 or 2026-03-31T14:30:00Z"

_MONTHS = {
    name[:length].lower(): number
    for number, name in enumerate(calendar.month_name)
    for length in (3, 4, None)
    if name
}
_WRITTEN = re.compile(
    r"""
    ((mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
    (?P<first>\d{1,4}|[a-z]+)(st|nd|rd|th)? [-/.\s]+
    (?P<second>\d{1,2}|[a-z]+)(st|nd|rd|th)? [-/.,\s]+
    (?P<third>\d{1,4})\.?
    (
        (t|,?\s+(at\s+)?) (?P<hour>\d{1,2}) (?P<rest>:\d\d(:\d\d([.,]\d+)?)?) \s* ((?P<half>[ap])\.?m\.?)?
        \s* (?P<utc>z|utc|gmt)? \s* (?P<offset>[+-]\d\d(:?\d\d)?)?
    )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# `fromisoformat` takes any character for the T, and would read the date 2026-03-31+02:00 as two o'clock.
_ISO = re.compile(r"\d{4}-?\d\d-?\d\d([T ]\d\d:?\d\d[\d:.,Z+-]*)?")
_UNIX = re.compile(r"(\d{10})(?:\.(\d+)|(\d{3}|\d{6}|\d{9}))?")


class Times:
    """Reads one file's times. A date such as 31/01/2026 shows what 01/02/2026 means in that file."""

    def __init__(
        self,
        texts: Iterable[str] = (),
        zone: tzinfo = UTC,
        order: DateOrder | None = None,
        cure: str = "write it year first, like 2026-03-31",
    ) -> None:
        self._texts, self._zone, self._stated, self._cure = texts, zone, order, cure

    @cached_property
    def _orders(self) -> set[DateOrder]:
        return {shown for text in set(self._texts) if (shown := _order_shown(text))}

    def read(self, text: str) -> datetime:
        moment = self._as_written(text)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=self._zone)
            if moment.utcoffset() != moment.replace(fold=1).utcoffset() and moment.time() != time():
                raise ValueError(f"is ambiguous, as clocks changed then in {self._zone}; add its UTC offset")
        if not EPOCH <= moment < _END:
            raise ValueError(f"is not in the years {EPOCH.year} to {_END.year - 1}")
        return moment.astimezone(UTC)

    def _as_written(self, text: str) -> datetime:
        if unix := _UNIX.fullmatch(text):
            fraction = (unix[2] or unix[3] or "").ljust(6, "0")[:6]
            return EPOCH + timedelta(seconds=int(unix[1]), microseconds=int(fraction))
        if _ISO.fullmatch(text):
            with suppress(ValueError):  # the reading below says which part is wrong
                return datetime.fromisoformat(text)
        if written := _WRITTEN.fullmatch(text):
            return datetime.combine(self._date(written), _clock(written))
        raise ValueError(_UNREADABLE)

    def _date(self, written: re.Match[str]) -> date:
        first, second, third = (part.lower() for part in written.group("first", "second", "third"))
        if first.isdigit() and len(first) == 4:
            year, month, day = first, second, third
        elif not first.isdigit():
            month, day, year = first, second, third
        elif not second.isdigit():
            day, month, year = first, second, third
        else:
            order = self._stated or _order_shown(written[0]) or ("dmy" if int(first) == int(second) else None)
            if order is None and len(self._orders) == 1:
                [order] = self._orders
            # With a short year, 26/01/02 might also be year first.
            if order is None or (len(third) < 4 and not self._stated):
                raise ValueError(f"is ambiguous, as its parts could stand in another order; {self._cure}")
            day, month, year = (first, second, third) if order == "dmy" else (second, first, third)
        with suppress(ValueError):
            century = 2000 if len(year) == 2 else 0
            return date(century + int(year), _MONTHS.get(month) or int(month), int(day))
        raise ValueError(f"is not a day of the calendar (read as year {year}, month {month}, day {day})")


def _order_shown(text: str) -> DateOrder | None:
    written = _WRITTEN.fullmatch(text)
    if not written or len(written["third"]) < 4 or not (written["first"] + written["second"]).isdigit():
        return None
    first, second = int(written["first"]), int(written["second"])
    return "dmy" if first > 12 >= second else "mdy" if second > 12 >= first else None


def _clock(written: re.Match[str]) -> time:
    if not written["hour"]:
        return time()
    hour = int(written["hour"])
    if written["half"] and hour <= 12:
        hour = hour % 12 + (12 if written["half"] in "pP" else 0)
    zone = written["offset"] or ("Z" if written["utc"] else "")
    try:
        return time.fromisoformat(f"{hour:02}{written['rest']}{zone}")
    except ValueError:
        raise ValueError(_UNREADABLE) from None
