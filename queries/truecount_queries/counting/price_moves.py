"""What other prices would do to the calls that are counted."""

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.restatement import _PRICE_NAMES
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.templates import filled, render


def statement(engine: Engine, rules: Rulebook) -> str:
    values = rules.last_stage((row["name"] for row in engine.rows(_PRICE_NAMES)), ())
    return filled(render("counting/sql/price_moves.sql"), values)
