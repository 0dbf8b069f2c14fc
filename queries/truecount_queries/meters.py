"""The metrics that are updated as events happen, for Prometheus. No label holds a user's text."""

from prometheus_client import Counter, Histogram

ACCEPTED = Counter("truecount_accepted_records", "Records that were sent to us and stored.", ["signal"])
REJECTED = Counter("truecount_rejected_records", "Records that were left out of a stored request.")
REFUSED = Counter("truecount_refused_requests", "OTLP requests that were refused whole.", ["code"])
ROUND_SECONDS = Histogram(
    "truecount_round_seconds",
    "How long rounds of settling take.",
    buckets=(0.25, 0.5, 1, 2, 4, 8, 16, 32, 64),
)

for _signal in ("spans", "logs"):
    ACCEPTED.labels(_signal)
for _code in ("overloaded", "storage_fault", "too_large", "undecodable"):
    REFUSED.labels(_code)
