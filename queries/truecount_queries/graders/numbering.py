"""Makes the log records by which a grader's grades are stored, so that a later one replaces an earlier."""

import threading
import time

from truecount_queries.graders.query import SCOPE
from truecount_queries.intake.raw import RawLog
from truecount_queries.rules.inputs.dialects import FIELDS

SEQUENCE, STATE, RETIRED = (str(FIELDS[field][0]) for field in ("sequence", "state", "retired"))

_lock, _last = threading.Lock(), 0


def numbered(log: RawLog, *, after: int = 0, retired: bool = False) -> RawLog:
    """`after` is the number of the grade that it replaces, which another instance's clock may have given."""
    global _last
    with _lock:
        sequence = _last = max(time.time_ns(), _last + 1, after + 1)
    attributes = {name: text for name, text in log["attributes_string"].items() if name != RETIRED}
    attributes |= {SEQUENCE: str(sequence)} | ({RETIRED: "true"} if retired else {})
    return log | {"attributes_string": attributes, "scope_name": SCOPE}
