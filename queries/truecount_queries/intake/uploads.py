"""The times at which outcome files were uploaded, which are the times of their rows that state none."""

import threading
import time

from truecount_queries.clickhouse.engine import Engine

_OF_FILE = "digest = {digest:String}"


class Uploads:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()

    def since(self, digest: str) -> list[int]:
        """Returns the stamps of this file's first upload and of all later ones, or none if it is new."""
        first = f"(SELECT minOrNull(stamp) FROM uploads WHERE {_OF_FILE})"
        sql = f"SELECT stamp FROM uploads WHERE stamp >= {first} ORDER BY stamp"
        return [int(row["stamp"]) for row in self._engine.rows(sql, {"digest": digest})]

    def stamp(self, digest: str) -> int:
        """Returns a time for this file that is after every other's. It is new only if another came since."""
        with self._lock:
            self._engine.run(
                "INSERT INTO uploads SELECT {digest:String}, greatest(toUInt64({now:UInt64}), max(stamp) + 1)"
                f" FROM uploads HAVING count() = 0 OR maxIf(stamp, {_OF_FILE}) < max(stamp)",
                {"digest": digest, "now": time.time_ns()},
            )
            sql = f"SELECT max(stamp) AS last FROM uploads WHERE {_OF_FILE}"
            return int(self._engine.rows(sql, {"digest": digest})[0]["last"])
