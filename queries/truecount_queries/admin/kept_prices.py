"""The price list that a store was given. It is kept in the table `remembered`, so that backups have it."""

import msgspec

from truecount.pricing.price_list import PriceList
from truecount_queries.admin.remembered import PRICE_LIST
from truecount_queries.clickhouse.engine import Engine


def in_force(engine: Engine) -> PriceList | None:
    """Returns the store's own price list, or None if the bundled list is in force."""
    rows = engine.rows("SELECT value FROM remembered FINAL WHERE name = {name:String}", {"name": PRICE_LIST})
    kept: PriceList | None = msgspec.json.decode(rows[0]["value"], type=PriceList | None) if rows else None
    return None if kept and kept.is_superseded else kept


def keep(engine: Engine, price_list: PriceList | None) -> None:
    row = {"name": PRICE_LIST, "value": msgspec.json.encode(price_list).decode()}
    engine.insert("remembered", msgspec.json.encode(row))
