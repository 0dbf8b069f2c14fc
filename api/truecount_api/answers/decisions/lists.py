"""A list of decisions: its pages, and its total."""

from functools import partial
from typing import Any

from truecount_api.answers.decisions.listing import decision_row
from truecount_api.answers.decisions.parameters import BACKWARDS, DecisionsParameters, Listed
from truecount_api.answers.envelope import Answer, Row, answer, coded, run
from truecount_api.answers.loop import candidates, fixes
from truecount_api.answers.loop.parameters import online
from truecount_api.answers.loop.standing import Standings
from truecount_api.answers.parameters import Scope
from truecount_api.answers.shapes import CodedWarning, Decisions, Total
from truecount_api.answers.warnings import SelectionWarnings, unpriced
from truecount_api.server.service import Service
from truecount_queries.reports import catalogue, paging

_OVERLAP = "This list has both episodes and steps, so its total may hold a step's cost twice."


def page(service: Service, asked: DecisionsParameters) -> Answer[Decisions]:
    # One more than asked for tells whether another page follows.
    query, bound = _query("decisions", asked), asked.bind() | {"limit": asked.limit + 1}

    def read() -> tuple[Decisions, list[CodedWarning]]:
        usual = SelectionWarnings(service, asked, Scope.bind(asked))
        bound.update(_cluster(service, asked))  # in the receipt too
        ask, backwards = partial(run, service, query), bound["backwards"]
        if asked.candidate is None:
            rows = (paging.earliest if backwards else paging.latest)(service.store.engine, ask, bound)
        else:
            # What is rare or dear depends on the whole period, so that cannot be narrowed.
            rows = ask(bound)
        shown = rows[-asked.limit :] if backwards else rows[: asked.limit]
        has_more, came_from_a_page = len(rows) > asked.limit, bool(asked.cursor and rows)
        has_older, has_newer = (came_from_a_page, has_more) if backwards else (has_more, came_from_a_page)
        data: Decisions = {
            "rows": [decision_row(row) for row in shown],
            "next": _cursor(shown[-1]) if has_older else None,
            "previous": _cursor(shown[0]) + BACKWARDS if has_newer else None,
        }
        sources = [str(bound["source"])] if bound["source"] else []
        return data, usual.of_verdicts(*sources)

    return answer(service, query, bound, asked.wait, read)


def total(service: Service, asked: Listed) -> Answer[Total]:
    """It is asked for apart, since some filters make it read every decision where a page reads few."""
    query, bound = _query("total", asked), asked.bind()

    def read() -> tuple[Total, list[CodedWarning]]:
        bound.update(_cluster(service, asked))
        [row] = run(service, query, bound)
        data: Total = {
            "decisions": row["decisions"],
            "source": bound["source"] or None,
            "correct": row["correct"] if bound["source"] else None,
            "spend_usd": float(row["spend"]),
            "unpriced": row["unpriced_decisions"],
        }
        is_one_level = bound["source"] and bound["level"] != "all" and not asked.other_source
        overlaps = bool(row["steps"] and row["episodes"] and not is_one_level)
        return data, unpriced("Decisions", data["unpriced"]) + [coded("overlap", _OVERLAP)] * overlaps

    return answer(service, query, bound, asked.wait, read)


def _query(name: str, asked: Listed) -> catalogue.Query:
    return catalogue.find(name if asked.candidate is None else f"cluster_{name}", asked.version)


def _cursor(row: Row) -> str:
    return f"{row['time_ns']}-{row['id']}"


def _cluster(service: Service, asked: Listed) -> dict[str, Any]:
    """What the queries need to know of the candidate, if one is asked for."""
    if asked.candidate is None:
        return {}
    standings = Standings(service)
    id = standings.taken_in_by(asked.candidate)
    bound = standings.merges() | {"ids": [id]}
    if not (asked.fix or asked.eligible):
        return bound | {"cluster_type": "", "evaluations": [], "unfixed": [], "fixed_at": 0}
    if not (found := candidates.clusters(service, online(), standings, id)):
        raise candidates.unknown(asked.candidate)
    return bound | fixes.sides(standings, found[0]) | {"cluster_type": found[0]["type"]}
