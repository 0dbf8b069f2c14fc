"""The times in a harness's log."""

from datetime import UTC, datetime


def nanoseconds(time: datetime | str | None) -> int:
    """Converts a time to nanoseconds, or gives 0 if there is none. A time with no zone is in UTC."""
    if not time:
        return 0
    moment = time if isinstance(time, datetime) else datetime.fromisoformat(time)
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return min(round(seconds * 10**6) * 1000, 2**63)
