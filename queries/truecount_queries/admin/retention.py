"""Expiry. A row is thinned and never deleted: what the rules read of it stays, so every recount agrees."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import render

LONGEST_PAUSE = timedelta(hours=4)


@dataclass(frozen=True)
class Retention:
    """How long each is kept after it is received. None is for ever."""

    content: timedelta | None
    raw: timedelta | None

    @property
    def pause_seconds(self) -> float:
        """Between two expiries, each of which rewrites part of a week's rows."""
        return min([LONGEST_PAUSE, *(age / 10 for age in (self.content, self.raw) if age)]).total_seconds()

    def expire(self, engine: Engine, attributes: Sequence[str]) -> None:
        first = min(filter(None, (self.content, self.raw)), default=None)
        for what, after, age in (("content", "nothing", first), ("raw", "content", self.raw)):
            for signal in ("spans", "logs") if age else ():
                bound = {"attributes": attributes, "after": after, "age": age and int(age.total_seconds())}
                if due := engine.rows(render("admin/sql/due.sql", signal=signal), bound):
                    engine.run_long(render(f"admin/sql/expire_{what}.sql", signal=signal), bound | due[0])
