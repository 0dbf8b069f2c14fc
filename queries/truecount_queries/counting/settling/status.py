"""How the count is doing."""

import time

from msgspec import Struct

from truecount_queries.counting.progress import Progress


class Recount(Struct, frozen=True):
    rows_done: int
    rows_total: int
    basis_changed: bool  # if so, the old count stands still until the new one takes its place


class Status(Struct, frozen=True):
    progress: Progress
    recount: Recount | None = None
    failing: bool = False
    backlog_rows: int = 0  # acknowledged, and not yet counted
    behind_since: float | None = None  # when the oldest such row was received

    @property
    def lag_seconds(self) -> float:
        return max(time.time() - self.behind_since, 0) if self.behind_since and self.backlog_rows else 0
