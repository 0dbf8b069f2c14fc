"""How far back a grader must look for what has arrived since its last run, and how far back it can."""

from msgspec import Struct

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.graders.query import SCOPE, Query
from truecount_queries.intake.inbox import Cursor
from truecount_queries.intake.signoz.copier import BUCKET_SECONDS
from truecount_queries.periods import END_OF_TIME, SECOND
from truecount_queries.rules.inputs.reading import EARLIEST

_TIMES = {
    "spans": "toUnixTimestamp64Nano(timestamp)",
    "logs": f"toInt64(least(if(timestamp = 0, observed_timestamp, timestamp), {END_OF_TIME}))",
}
_EARLIEST_RAW = """
SELECT minOrNull({time}) AS at FROM raw_{signal}
WHERE writer = {{writer:String}} AND seq > {{after:UInt64}} AND seq <= {{last:UInt64}}
    AND scope_name != {{scope:String}} AND {time} >= {{sound:Int64}}
"""
_LAST_PULL = "SELECT max(value) AS step FROM pull_state WHERE name = 'grew'"
_EARLIEST_BUCKET = """
SELECT minOrNull(bucket) AS start FROM pull_state
WHERE name = 'grew' AND value > {after:UInt64} AND bucket >= {sound:UInt64}
"""
_FIRST_COUNTED = """
SELECT toUnixTimestamp64Nano(time) AS at FROM decisions WHERE time > toDateTime64(0, 9) ORDER BY time LIMIT 1
"""
_LAST_EMPTIED = """
SELECT maxOrNull(bucket) AS start FROM pull_state FINAL WHERE name IN {signals:Array(String)} AND value = 0
"""
# A row's time may be far ahead of the truth, but it cannot have happened after it was received.
_LAST_EXPIRED = """
SELECT maxOrNull(least({time}, toInt64(received) * 1000000000 + 999999999)) AS at FROM raw_{signal}
WHERE expired IN {{stages:Array(String)}} AND scope_name != {{scope:String}}
"""


class Arrived(Struct, frozen=True):
    """All that had arrived at some moment."""

    counted: dict[str, int] = {}  # the count's cursor
    pull: int = 0  # the last step of the puller that found new rows in SigNoz, copied or not


def so_far(engine: Engine, counted: Cursor) -> Arrived:
    return Arrived(dict(counted), engine.rows(_LAST_PULL)[0]["step"])


def earliest_between(engine: Engine, then: Arrived, now: Arrived) -> int:
    """Returns the earliest time of a record that came in between, or the end of time if none came."""
    times = [END_OF_TIME]
    for writer, last in now.counted.items():
        if last > (after := then.counted.get(writer, 0)):
            bound = {"writer": writer, "after": after, "last": last, "scope": SCOPE, "sound": EARLIEST}
            for signal, time in _TIMES.items():
                times.append(engine.rows(_EARLIEST_RAW.format(signal=signal, time=time), bound)[0]["at"])
    if now.pull > then.pull:
        start = engine.rows(_EARLIEST_BUCKET, {"after": then.pull, "sound": EARLIEST // SECOND})[0]["start"]
        times.append(start and start * SECOND)
    return min(filter(None, times))


def first_counted(engine: Engine) -> int:
    return next((row["at"] for row in engine.rows(_FIRST_COUNTED)), END_OF_TIME)


def expired_through(engine: Engine, query: Query) -> int:
    """Returns the latest time of a record that the query could once have read, and no longer can, or 0."""
    times, reads = [0], query.reads(engine)
    if reads.signoz and (start := engine.rows(_LAST_EMPTIED, {"signals": reads.signals})[0]["start"]):
        times.append((start + BUCKET_SECONDS) * SECOND)
    if reads.content or reads.raw_rows:
        bound = {"stages": ["content", "raw"] if reads.content else ["raw"], "scope": SCOPE}
        for signal in reads.signals:
            sql = _LAST_EXPIRED.format(signal=signal, time=_TIMES[signal])
            times.append(engine.rows(sql, bound)[0]["at"] or 0)
    return max(times)
