"""The steps of a pull. Each can be cut short and repeated: a row copied twice still counts once."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import orjson

from truecount_queries.clickhouse.engine import Engine, EngineFault, refusal
from truecount_queries.errors import Invalid
from truecount_queries.intake.raw import SIGNOZ_TABLES
from truecount_queries.intake.writer import BATCH_ROWS
from truecount_queries.templates import render

BUCKET_SECONDS = 1800
TRACES_PER_SEARCH = 200_000

Bucket = tuple[str, int]  # a signal, and the start of a half hour

_COPIED = "FROM raw_{signal} WHERE writer = {{writer:String}} AND seq >= {{first_seq:UInt64}}"


class Copier:
    def __init__(
        self,
        engine: Engine,
        name: str,
        on_stored: Callable[[], None],
        own_names: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        """`own_names` gives the attributes that the team has mapped to keys, cases and labels."""
        self._engine = engine
        self._name = name
        self._on_stored = on_stored
        self._own_names = own_names
        self._copies = 0
        for table in SIGNOZ_TABLES.values():
            try:
                engine.run(
                    f"SELECT ts_bucket_start, attributes_string, resources_string FROM {table} LIMIT 0"
                )
            except EngineFault as fault:
                raise Invalid(f"Cannot read SigNoz's table {table}: {cause(fault)}") from None
        # An older SigNoz does not keep a span's instrumentation.
        columns = engine.rows(f"DESCRIBE TABLE {SIGNOZ_TABLES['spans']}")
        self._optional_columns = frozenset(column["name"] for column in columns) & {"scope"}
        self.catch_up()

    def catch_up(self) -> int | None:
        """Reads how far any instance has pulled, and returns the time of the last successful pull."""
        rows = self._engine.rows("SELECT name, bucket, value FROM pull_state FINAL")
        state = {(row["name"], row["bucket"]): row["value"] for row in rows}
        self.pulled: dict[Bucket, int] = {
            key: count for key, count in state.items() if key[0] in SIGNOZ_TABLES and count
        }
        self._swept: int = state.get(("swept", 0), 0)
        self._step = max(self._swept, time.time_ns() // 1000)
        return state.get(("pulled_at", 0))

    def count_buckets(self, since: int = 0, until: int = 2**64 - 1) -> dict[Bucket, int]:
        rows = self._engine.rows(render("intake/signoz/sql/buckets.sql"), {"since": since, "until": until})
        counts = {(row["signal"], row["bucket"]): row["rows"] for row in rows}
        # An emptied bucket is forgotten, or it would look unchanged if it filled to the same count again.
        if emptied := {bucket for bucket in self.pulled.keys() - counts if since <= bucket[1] <= until}:
            self._remember(dict.fromkeys(emptied, 0))
            self.pulled = {bucket: count for bucket, count in self.pulled.items() if bucket not in emptied}
        return counts

    def count_slices(self, signal: str, buckets: Sequence[int]) -> dict[tuple[int, int], int]:
        rows = self._engine.rows(
            render("intake/signoz/sql/slices.sql", signal=signal), {"buckets": list(buckets)}
        )
        return {(row["bucket"], row["slice"]): row["rows"] for row in rows}

    def pull(self, signal: str, counts: Mapping[int, int], slices: Sequence[int] = ()) -> None:
        """Copies the new rows of some buckets, or of just the given slices of them.

        The counts must have been taken beforehand, so that a row that arrives in between shows as a change.
        """
        self._step += 1
        nearby = sorted({max(bucket + step * BUCKET_SECONDS, 0) for bucket in counts for step in (-1, 0, 1)})
        bound = {"buckets": list(counts), "slices": list(slices), "nearby": nearby}
        bound_steps = bound | {"first_step": self._step, "step": self._step, "parts": 1, "part": 0}
        self._run("want", signal, bound_steps)
        self._copy("spans", signal, bound_steps)
        if signal == "logs":
            self._copy("logs", signal, bound)
        pulled = {(signal, bucket): count for bucket, count in counts.items()}
        # SQL graders read SigNoz's other rows too, so they are told which buckets have gained some.
        grown = [start for start, count in counts.items() if count > self.pulled.get((signal, start), 0)]
        self._remember(pulled | {("grew", start): self._step for start in grown})
        self.pulled |= pulled

    def complete_traces(self) -> None:
        """Searches all buckets for newly wanted traces, since a span may be far in time from its call."""
        steps = {"first_step": self._swept + 1, "step": self._step}
        sql = "SELECT count() AS traces FROM pulled WHERE digest = 0 AND step >= {first_step:UInt64}"
        if traces := self._engine.rows(sql, steps)[0]["traces"]:
            parts = -(-traces // TRACES_PER_SEARCH)
            for part in range(parts):
                self._copy("spans", "", steps | {"parts": parts, "part": part})
            self._remember({("swept", 0): self._step})
            self._swept = self._step

    def note_success(self, seconds: int) -> None:
        self._remember({("pulled_at", 0): seconds})

    def _copy(self, what: str, signal: str, bound: dict[str, Any]) -> None:
        # Each copy has batch numbers of its own, so that a failed one's rows are never counted.
        self._copies += 1
        bound = bound | {"writer": self._name, "first_seq": self._copies << 24, "batch_rows": BATCH_ROWS}
        self._run(f"copy_{what}", signal, bound)
        copied = _COPIED.format(signal=what)
        if batches := self._engine.rows(
            f"SELECT writer, seq, count() AS {what} {copied} GROUP BY ALL", bound
        ):
            self._engine.insert("inbox", b"\n".join(map(orjson.dumps, batches)))
            self._on_stored()
            self._engine.run(f"INSERT INTO pulled (trace_id, digest) SELECT trace_id, digest {copied}", bound)

    def _run(self, step: str, signal: str, bound: dict[str, Any]) -> None:
        used = self._optional_columns | {name for name in ("slices", "nearby") if bound.get(name)}
        sql = render(f"intake/signoz/sql/{step}.sql", used, signal=signal)
        self._engine.run(sql, bound | {"own_names": list(self._own_names())})

    def _remember(self, values: Mapping[tuple[str, int], int]) -> None:
        rows = ({"name": name, "bucket": bucket, "value": value} for (name, bucket), value in values.items())
        self._engine.insert("pull_state", b"\n".join(map(orjson.dumps, rows)))


def cause(fault: EngineFault) -> str:
    """Why SigNoz's tables could not be read, and the cure."""
    if fault.name in ("UNKNOWN_TABLE", "UNKNOWN_DATABASE"):
        return "it does not exist. Point --clickhouse-url at SigNoz's ClickHouse, after its migrator has run."
    return f"ClickHouse {refusal(fault)}"
