"""The lease: the right to settle, which one instance holds at a time.

Every commit passes through a scratch table that is named after the lease. A successor drops that table before
it reads how far the count has come. So an earlier settler that was only paused can commit nothing, and no
clock has to be trusted.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Self

from truecount_queries.clickhouse.engine import Engine, EngineFault
from truecount_queries.templates import render

LIVE = "decisions"
# Every release names a lease's tables this way, so that it can end an earlier release's lease too.
_TABLE = re.compile(r"term_(\d{10}_[0-9a-f]{8})_(\w+)")
# The first release's recount table had the role `next` and another layout. A new role gets that one dropped.
_NEXT = "next_decisions"


@dataclass(frozen=True)
class Lease:
    engine: Engine
    name: str  # a later lease has a name that sorts later

    @classmethod
    def take(cls, engine: Engine) -> Self | None:
        """Ends every earlier lease. Of several instances that try at once, all but one get nothing."""
        last = max((int(name[:10]) for name, _ in _tables(engine)), default=0)
        lease = cls(engine, f"{last + 1:010}_{secrets.token_hex(4)}")
        create_scratch(engine, lease.scratch)
        while others := [(name, role) for name, role in _tables(engine) if name != lease.name]:
            if max(others)[0] > lease.name:
                engine.run(f"DROP TABLE IF EXISTS {lease.scratch}")
                return None
            try:
                lease._clear_away(*max(others, key=lambda table: (table[1] == "scratch", table)))
            except EngineFault as fault:
                if fault.name not in ("UNKNOWN_TABLE", "TABLE_ALREADY_EXISTS"):  # another instance was first
                    raise
        return lease

    @property
    def scratch(self) -> str:
        return self.table("scratch")

    @property
    def next(self) -> str:
        """The table in which a recount is made. Each lease takes it over from the one before."""
        return self.table(_NEXT)

    def table(self, role: str) -> str:
        return f"term_{self.name}_{role}"

    def is_held(self) -> bool:
        return self.engine.exists(self.scratch)

    def _clear_away(self, name: str, role: str) -> None:
        run, table = self.engine.run, f"term_{name}_{role}"
        if role == "scratch":
            # The table is renamed first. If it were dropped, another instance could not see it, and so would
            # not wait for a commit from it that is still running.
            run(f"RENAME TABLE {table} TO {table}_ended")
        elif role == _NEXT and not self.engine.exists(self.next):
            run(f"RENAME TABLE {table} TO {self.next}")
        else:
            if role.endswith("ended"):
                run(f"TRUNCATE TABLE {table}")  # this waits for any commit from the table
            run(f"DROP TABLE {table}")


def create_scratch(engine: Engine, table: str) -> None:
    engine.run(render("counting/sql/scratch.sql", scratch=table))


def _tables(engine: Engine) -> list[tuple[str, str]]:
    found = (_TABLE.fullmatch(row["name"]) for row in engine.rows("SHOW TABLES"))
    return [(match[1], match[2]) for match in found if match]
