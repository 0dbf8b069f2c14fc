"""Expiry. A row is thinned and never deleted: what the rules read of it stays, so every recount agrees."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from truecount_queries import periods
from truecount_queries.admin import remembered
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.errors import Invalid
from truecount_queries.rules.inputs import content, own_attributes
from truecount_queries.templates import digest, render

FOREVER = "forever"
LONGEST_PAUSE = timedelta(hours=4)
SIGNALS = ("spans", "logs")


@dataclass(frozen=True)
class Retention:
    """How long content and raw rows are kept after receipt, such as `30d` or `forever`. None is unset."""

    content: str | None
    raw: str | None

    def __post_init__(self) -> None:
        for flag, text in (("--keep-content", self.content), ("--keep-raw", self.raw)):
            if text not in (None, FOREVER) and not _age(text):
                raise Invalid(f"{flag} takes a length of time such as 30d or 12h, or forever, not {text!r}.")

    @classmethod
    def of(cls, known: remembered.Remembered) -> Self:
        return cls(known.keep_content or "30d", known.keep_raw or FOREVER)


def expire(engine: Engine, sources: Mapping[str, str]) -> timedelta:
    """Thins the rows that are due, and returns the pause until the next expiry.

    The pause is long, since each expiry rewrites part of a week's rows.
    """
    known = remembered.read(engine)
    bound = {
        **own_attributes.bound([*content.READ, *known.kept_from_expiry()]),
        "opinions": [evaluation for evaluation, source in sources.items() if source in ("ai_judge", "human")],
    }
    definition = digest("admin/sql/expire_content.sql", signal="spans", rows="expired") + known.last_restore
    if known.thinned_under != definition:
        for signal in SIGNALS:
            if engine.rows(f"SELECT 1 FROM raw_{signal} WHERE expired != 'nothing' LIMIT 1"):
                engine.run_long(render("admin/sql/expire_content.sql", signal=signal, rows="expired"), bound)
        remembered.note(engine, thinned_under=definition)

    kept = Retention.of(known)
    first = min(filter(None, (_age(kept.content), _age(kept.raw))), default=None)
    for what, after, age in (("content", "nothing", first), ("raw", "content", _age(kept.raw))):
        for signal in SIGNALS if age else ():
            stage = bound | {"after": after, "age": age and int(age.total_seconds())}
            if due := engine.rows(render("admin/sql/due.sql", signal=signal), stage):
                sql = render(f"admin/sql/expire_{what}.sql", signal=signal, rows="due")
                engine.run_long(sql, stage | due[0])
    return min(LONGEST_PAUSE, first / 10) if first else LONGEST_PAUSE


def _age(text: str | None) -> timedelta | None:
    return periods.length(text) if text else None
