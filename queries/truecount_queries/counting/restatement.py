"""Redoes the last stage alone, under new prices, thresholds or sources. No trace is read."""

from collections.abc import Iterator
from itertools import pairwise

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import OPINIONS
from truecount_queries.counting.progress import Basis, Progress
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.periods import END_OF_TIME
from truecount_queries.templates import filled, render

ROWS_AT_ONCE = 500_000
MAX_UNMERGED = 100  # stretches. More would leave too many parts

PRICE_NAMES = "SELECT DISTINCT arrayJoin(items.price_name) AS name FROM decisions"
_HAS_BARE_SCORES = """
SELECT 1 FROM decisions
WHERE arrayExists((name, score) -> score IN (0, 1) AND name IN {evaluations:Array(String)},
    marks.finding.evaluation, marks.finding.score)
LIMIT 1
"""
_RESTS_ON = """
SELECT 1 FROM decisions
WHERE rests_on_sources
    AND arrayExists(m -> m.finding.source = '' AND has({evaluations:Array(String)}, m.finding.evaluation)
        AND (m.finding.by_checker OR has({math:Array(String)}, m.finding.evaluation)), marks)
LIMIT 1
"""


def suffices(engine: Engine, counted: Basis, wanted: Basis) -> bool:
    """Otherwise, history has to be counted again from the raw rows."""
    if counted.reading != wanted.reading:
        return False
    remapped = {name for name, _ in counted.sources.items() ^ wanted.sources.items()}
    sources = {name: (counted.sources.get(name), wanted.sources.get(name)) for name in remapped}
    # An opinion's explanation is not kept in the count.
    if any(before in OPINIONS and after not in OPINIONS for before, after in sources.values()):
        return False
    # A checker's grades are `math` unless they are mapped.
    in_doubt = sorted(name for name, both in sources.items() if "math" in both or None in both)
    return not (
        in_doubt and engine.rows(_RESTS_ON, {"evaluations": in_doubt, "math": _math(counted, wanted)})
    )


def _math(*bases: Basis) -> list[str]:
    return [name for basis in bases for name, source in basis.sources.items() if source == "math"]


class Restatement:
    def __init__(self, engine: Engine, rules: Rulebook, counted: Progress) -> None:
        self._engine = engine
        self._counted, self._wanted = counted.basis, rules.basis
        scales = counted.scales_under(rules.basis)
        self._rescaled = [its.partition(":")[2] for its in {*scales} ^ {*counted.scales}]
        self._values = rules.last_stage((row["name"] for row in engine.rows(PRICE_NAMES)), scales)

    def changes_rows(self) -> bool:
        """Most releases of the prices change no rate that is in use, and most scales have had no 1 or 0."""
        if self._counted.config_sha256 != self._wanted.config_sha256:
            return True
        if self._rescaled and self._engine.rows(_HAS_BARE_SCORES, {"evaluations": self._rescaled}):
            return True
        repriced = filled(render("counting/sql/repriced.sql"), self._values)
        return self._counted != self._wanted and bool(self._engine.rows(repriced))

    def copy_into(self, table: str) -> Iterator[float]:
        """Gives the share that is done, as it goes."""
        parts = stretches(self._engine, "decisions", 0, END_OF_TIME)
        sql = render("counting/sql/restate.sql", next=table)
        # Merges beside the copy would double its time and its memory, and a file for each column takes
        # large buffers. A server's user may not be allowed to change either.
        if sparing := self._engine.embedded and 1 < len(parts) <= MAX_UNMERGED:
            self._engine.run(f"SYSTEM STOP MERGES {table}")
            self._engine.run(f"ALTER TABLE {table} MODIFY SETTING min_bytes_for_wide_part = 1000000000")
        for done, (start, end) in enumerate(parts, 1):
            self._engine.release_memory()
            self._engine.run_long(filled(sql, self._values | {"from": start, "to": end}))
            yield done / len(parts)
        if sparing:
            self._engine.run(f"ALTER TABLE {table} RESET SETTING min_bytes_for_wide_part")
            self._engine.release_memory()  # the merges need as much again as the copy did
            self._engine.run(f"SYSTEM START MERGES {table}")


def stretches(engine: Engine, table: str, start: int, end: int) -> list[tuple[int, int]]:
    """Splits a period, so that each part has a bounded number of a count's rows."""
    steps = engine.rows(f"SELECT count() AS n FROM {table}")[0]["n"] // ROWS_AT_ONCE + 1
    levels = ", ".join(str(step / steps) for step in range(steps))
    [row] = engine.rows(f"SELECT quantiles({levels})(toUnixTimestamp64Nano(time)) AS at FROM {table}")
    return list(pairwise(sorted({start, *(int(at) for at in row["at"][1:] if start < at < end), end})))
