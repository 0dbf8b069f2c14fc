"""What a store keeps from one start to the next, so that a start without its settings loses nothing."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields

from truecount_queries.clickhouse.engine import Engine

# These rows are large, so only `kept_prices` and `shared_config` read them.
PRICE_LIST, CONFIG = "price_list", "config"
UNMAPPED_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class Remembered:
    """The remembered settings. None stands for a setting that was never given."""

    keep_content: str | None = None
    keep_raw: str | None = None
    attributes: Mapping[str, str] | None = None
    # Names from `[attributes]` that an older store noted without their fields. They are kept from expiry
    # until the service is started with a config file.
    formerly_mapped: Sequence[str] = ()
    # When each name left `[attributes]`. That may be a slip, or a file cut short, so it is kept for a while.
    unmapped_at: Mapping[str, float] = field(default_factory=dict)
    last_restore: str = ""  # changes at each restore, as a backup's rows may have been thinned differently
    # The definition of content, and the `last_restore`, when the expired rows were last thinned.
    thinned_under: str = ""
    graders_counted: Sequence[str] = ()  # the `last_restore` and the graders, when retirement last ended

    def lately_unmapped(self) -> dict[str, float]:
        return {name: at for name, at in self.unmapped_at.items() if time.time() - at < UNMAPPED_SECONDS}

    def kept_from_expiry(self) -> list[str]:
        return [*(self.attributes or ()), *self.formerly_mapped, *self.lately_unmapped()]


def read(engine: Engine) -> Remembered:
    sql = "SELECT name, value FROM remembered FINAL WHERE name IN {names:Array(String)}"
    rows = engine.rows(sql, {"names": [its.name for its in fields(Remembered)]})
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
