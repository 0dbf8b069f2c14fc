"""What a store keeps from one start to the next, so that a start without its settings loses nothing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from truecount_queries.clickhouse.engine import Engine

PRICE_LIST = "price_list"  # it is large, so `kept_prices` reads it apart


@dataclass(frozen=True)
class Remembered:
    """None stands for a setting that was never given."""

    keep_content: str | None = None
    keep_raw: str | None = None
    attributes: Mapping[str, str] | None = None
    # Names that were mapped before the store noted their uses. They are kept until it has a config file.
    formerly_mapped: Sequence[str] = ()
    last_restore: str = ""  # a new value for each, as a backup may bring rows that were thinned otherwise
    thinned_under: str = ""  # the definition of content, and the restore, that all expired rows conform to


def read(engine: Engine) -> Remembered:
    rows = engine.rows(
        "SELECT name, value FROM remembered FINAL WHERE name != {apart:String}", {"apart": PRICE_LIST}
    )
    return Remembered(**{row["name"]: json.loads(row["value"]) for row in rows})


def note(engine: Engine, **values: object) -> None:
    """Leaves as it is whatever is given as None."""
    known = vars(read(engine))
    changed = [
        {"name": name, "value": json.dumps(value)}
        for name, value in values.items()
        if value is not None and json.dumps(value, sort_keys=True) != json.dumps(known[name], sort_keys=True)
    ]
    if changed:
        engine.insert("remembered", json.dumps(changed).encode())
