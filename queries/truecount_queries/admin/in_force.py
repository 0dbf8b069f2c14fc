"""The retention, `[attributes]` and price list in force: as given at this start, or else as last given."""

import logging
import time
from dataclasses import replace

from truecount_queries.admin import kept_prices, remembered
from truecount_queries.admin.retention import Retention
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import Config

log = logging.getLogger(__name__)


def at_start(engine: Engine, retention: Retention, given: Config | None) -> Config:
    remembered.note(engine, keep_content=retention.content, keep_raw=retention.raw)
    return config(engine, given)


def report(engine: Engine, retention: Retention, given: Config | None) -> None:
    known = remembered.read(engine)
    kept = Retention.of(known)
    log.info(
        "In force: --keep-content %s (%s), --keep-raw %s (%s), [attributes] %s (%s).",
        *(kept.content, _origin(retention.content, known.keep_content)),
        *(kept.raw, _origin(retention.raw, known.keep_raw)),
        ", ".join(f"{name} as {use}" for name, use in (known.attributes or {}).items()) or "none",
        _origin(given, known.attributes),
    )
    if known.formerly_mapped:
        log.warning(
            "This store was counted with [attributes] for %s. They do not expire, but are not read until"
            " the service has its config file.",
            ", ".join(known.formerly_mapped),
        )


def config(engine: Engine, given: Config | None) -> Config:
    """Returns the configuration in force. `given` is the config file's, if there is one."""
    price_list, known = kept_prices.in_force(engine), remembered.read(engine)
    if given is None:
        return Config(attributes=known.attributes or {}, price_list=price_list)
    mapped = dict.fromkeys((*(known.attributes or ()), *known.formerly_mapped), time.time())
    unmapped = {
        name: at for name, at in (known.lately_unmapped() | mapped).items() if name not in given.attributes
    }
    remembered.note(engine, attributes=given.attributes, formerly_mapped=(), unmapped_at=unmapped)
    return replace(given, price_list=price_list)


def _origin(given: object, known: object) -> str:
    return "as given" if given is not None else "the default" if known is None else "remembered"
