"""What a store keeps from one start to the next, so that a start without its settings loses nothing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from truecount_queries.clickhouse.engine import Engine

PRICE_LIST = "price_list"  # this row is large, so only `kept_prices` reads it


@dataclass(frozen=True)
class Remembered:
    """The remembered settings. None stands for a setting that was never given."""

    keep_content: str | None = None
    keep_raw: str | None = None
    attributes: Mapping[str, str] | None = None
    # Names from `[attributes]` that an older store noted without their fields. They are kept from expiry
    # until the service is started with a config file.
    formerly_mapped: Sequence[str] = ()
    last_restore: str = ""  # changes at each restore, as a backup's rows may have been thinned differently
    # The definition of content, and the `last_restore`, when the expired rows were last thinned.
    thinned_under: str = ""
    graders_counted: Sequence[str] = ()  # the `last_restore` and the graders, when retirement last ended


def read(engine: Engine) -> Remembered:
    rows = engine.rows(
        "SELECT name, value FROM remembered FINAL WHERE name != {apart:String}", {"apart": PRICE_LIST}
    )
    return Remembered(**{row["name"]: json.loads(row["value"]) for row in rows})


def note(engine: Engine, **values: object) -> None:
    """Stores the settings that have changed. A setting that is given as None is left as it is."""
    known = vars(read(engine))
    changed = [
        {"name": name, "value": json.dumps(value)}
        for name, value in values.items()
        if value is not None and json.dumps(value, sort_keys=True) != json.dumps(known[name], sort_keys=True)
    ]
    if changed:
        engine.insert("remembered", json.dumps(changed).encode())
