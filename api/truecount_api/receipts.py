"""The catalogue of queries, against which a receipt is checked."""

from dataclasses import asdict
from typing import cast

from truecount.answers import Queries, QueryText
from truecount_api import parameters
from truecount_api.answer import Answer, answer, not_sql
from truecount_queries import catalogue
from truecount_queries.store import Store


def queries(store: Store, asked: parameters.Parameters) -> Answer[Queries]:
    data: Queries = {"rows": [_text(query) for query in catalogue.catalogue()]}
    return answer(store, not_sql("queries"), {}, asked.wait, lambda: (data, []))


def query(store: Store, name: str, asked: parameters.Versioned) -> Answer[QueryText]:
    found = catalogue.find(name, asked.version)
    return answer(store, found, {}, asked.wait, lambda: (_text(found), []))


def _text(query: catalogue.Query) -> QueryText:
    return cast(QueryText, asdict(query))
