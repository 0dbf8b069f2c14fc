"""Takes a new price list, says what it moves, and reprices. Nothing is fetched here."""

import re
from dataclasses import replace
from typing import cast

from pydantic import Field, ValidationError

from truecount.pricing.price_list import PriceList, name_of
from truecount.pricing.prices import listed_rates
from truecount_api.answers.envelope import Answer, answer, not_sql
from truecount_api.answers.parameters import Parameters, Upload
from truecount_api.answers.shapes import CodedWarning, PriceMove, PriceUpdate
from truecount_api.server.service import Service
from truecount_ingest.files.numbers import MAX_USD
from truecount_ingest.files.text import decode
from truecount_queries.admin import kept_prices
from truecount_queries.counting import price_moves
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.errors import Invalid


class UpdateParameters(Parameters):
    dry_run: bool = Field(False, description="Say what would move, and change nothing.")
    bundled: bool = Field(False, description="Go back to the bundled list. The body is then empty.")


def update(service: Service, body: Upload, asked: UpdateParameters) -> Answer[PriceUpdate]:
    if asked.bundled and body.data:
        raise Invalid("Give a price list or ask for the bundled one, not both.", code="invalid_parameter")
    engine, count = service.store.engine, service.store.count
    price_list = None if asked.bundled else _checked(decode(body.data, "The price list"))
    rules = Rulebook(replace(count.config, price_list=price_list))
    count.wait(asked.wait)  # first, since the SQL holds the rates of the models counted so far
    query = replace(not_sql("prices", "dry_run"), sql=price_moves.statement(engine, rules))

    def read() -> tuple[PriceUpdate, list[CodedWarning]]:
        rows = engine.rows(query.sql)
        data: PriceUpdate = {
            "before": count.status.progress.basis.prices_version,
            "after": name_of(price_list),
            "dry_run": asked.dry_run,
            "rows": cast(list[PriceMove], rows),
        }
        return data, []

    moves = answer(service, query, {"dry_run": asked.dry_run}, 0, read)
    if not asked.dry_run:
        kept_prices.keep(engine, price_list)
        if rules.basis != count.rules.basis:  # with the same, it would count all again from the raw rows
            count.recount(rules.config)
    return moves


def _checked(text: str) -> PriceList:
    """A fault that showed only when some call was priced would stop the count."""
    price_list = PriceList(text)
    try:
        listed = price_list.snapshot
        for rates in listed_rates(listed):
            if not all(0 <= rate <= MAX_USD for rate in (*rates.by_part.values(), rates.per_thousand_calls)):
                raise ValueError(f"a rate of {rates.model} is not from 0 to {MAX_USD} dollars")
        for seller in listed.providers:
            for clause in (seller.model_match, seller.provider_match, *(its.match for its in seller.models)):
                if clause:
                    clause.is_match("")  # compiles its patterns
    except ValidationError as error:
        first = error.errors()[0]
        raise _refusal(f"at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        re.error,
    ) as error:
        raise _refusal(str(error)) from None
    return price_list


def _refusal(cause: str) -> Invalid:
    return Invalid(
        f"This is not a price list that genai-prices can read ({cause:.200}). Give its JSON as published;"
        " your own prices go in the price file."
    )
