"""The latest change of configuration, by which the instances on one server follow one another."""

from dataclasses import replace

import msgspec

from truecount_queries.admin import kept_prices
from truecount_queries.admin.remembered import CONFIG
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import Config

_CHANGED = "SELECT toUnixTimestamp64Nano(max(at)) AS changed FROM remembered WHERE name = {name:String}"
_LATEST = "SELECT value FROM remembered FINAL WHERE name = {name:String}"


def publish(engine: Engine, config: Config) -> None:
    row = {"name": CONFIG, "value": msgspec.json.encode(replace(config, price_list=None)).decode()}
    engine.insert("remembered", msgspec.json.encode(row))


def changed_at(engine: Engine) -> int:
    """Is 0 if no change was ever published."""
    return int(engine.rows(_CHANGED, {"name": CONFIG})[0]["changed"])


def latest(engine: Engine) -> Config:
    [row] = engine.rows(_LATEST, {"name": CONFIG})
    return replace(msgspec.json.decode(row["value"], type=Config), price_list=kept_prices.in_force(engine))
