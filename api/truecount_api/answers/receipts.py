"""The catalogue of queries, against which a receipt is checked."""

from dataclasses import asdict
from typing import cast

from truecount_api.answers import parameters
from truecount_api.answers.envelope import Answer, answer, not_sql
from truecount_api.answers.shapes import Queries, QueryText
from truecount_api.server.service import Service
from truecount_queries.reports import catalogue


def queries(service: Service, asked: parameters.Parameters) -> Answer[Queries]:
    data: Queries = {"rows": [_text(query) for query in catalogue.catalogue()]}
    return answer(service, not_sql("queries"), {}, asked.wait, lambda: (data, []))


def query(service: Service, name: str, asked: parameters.Versioned) -> Answer[QueryText]:
    found = catalogue.find(name, asked.version)
    return answer(service, found, {}, asked.wait, lambda: (_text(found), []))


def _text(query: catalogue.Query) -> QueryText:
    return cast(QueryText, asdict(query))
