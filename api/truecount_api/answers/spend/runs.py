"""The agents' runs (R4), graded or not: a list of them, and one by itself."""

import re
from typing import Any, cast

from truecount_api.answers.envelope import Answer, Row, answer, coded, run
from truecount_api.answers.parameters import Versioned
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.spend.parameters import RunsParameters, Spent
from truecount_api.answers.spend.shapes import Charge, RunDetail, RunRow, Runs
from truecount_api.answers.warnings import SelectionWarnings, unpriced
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.errors import NotFound
from truecount_queries.reports import catalogue
from truecount_queries.schema.sources import sources_in

MAX_CHARGES = 2000
NAMED = 6  # how many of the runs with one name are listed
_ID = re.compile("r[0-9a-f]{16}")
_ID_BITS = 2**64 - 1  # the lower half of a rank


def page(service: Service, asked: RunsParameters) -> Answer[Runs]:
    # One more than asked for tells whether another page follows.
    query, bound = catalogue.find("runs", asked.version), asked.bind() | {"limit": asked.limit + 1}

    def read() -> tuple[Runs, list[CodedWarning]]:
        usual = SelectionWarnings(service, asked, bound)
        [found] = run(service, query, bound)
        ranks = [int(rank) for rank in found["ranks"]]
        shown = ranks[: asked.limit]
        data: Runs = {
            "order": asked.order,
            "runs": found["runs"],
            "spend_usd": float(found["spend"]),
            "unpriced_calls": found["unpriced"],
            "outside_runs_usd": float(found["outside_runs"]),
            "rows": [_run_row(row) for row in _facts(service, bound, [rank & _ID_BITS for rank in shown])],
            "next": f"{asked.order}-{shown[-1]:032x}" if len(ranks) > len(shown) else None,
        }
        return data, unpriced("Calls and other costs", found["unpriced"]) + usual.of_spend()

    return answer(service, query, bound, asked.wait, read)


def explain(service: Service, id: str, asked: Versioned) -> Answer[RunDetail]:
    query = catalogue.find("run_facts", asked.version)
    bound = Spent.model_validate({"layer": ["all"]}).bind() | {"limit": MAX_CHARGES + 1}

    def read() -> tuple[RunDetail, list[CodedWarning]]:
        named = [] if _ID.fullmatch(id) else run(service, "named_runs", {"name": id, "limit": NAMED})
        number = named[0]["run_id"] if named else int(id[1:], 16) if _ID.fullmatch(id) else 0
        bound["run_ids"] = [number]  # in the receipt too
        rows = _facts(service, bound, [number]) if number else []  # 0 stands for all that is in no run
        if not rows:
            raise NotFound(
                f"No agent's run has the id, trace id, key or conversation {id!r}."
                " A suite's run is no agent's run: to list those that it played, use the filter `run`."
            )
        charges = run(service, "run_charges", bound)
        data: RunDetail = {
            **_run_row(rows[0]),
            "charges": [_charge(row) for row in charges[:MAX_CHARGES]],
            "decisions": rows[0]["decision_ids"],
        }
        found = unpriced("Calls and other costs", data["unpriced_calls"])
        if len(charges) > MAX_CHARGES:
            found.append(coded("truncated", f"Only the first {MAX_CHARGES:,} charges are shown."))
        return data, found + ([_several(named)] if named[1:] else [])

    return answer(service, query, bound, asked.wait, read)


def _facts(service: Service, bound: dict[str, Any], ids: list[int]) -> list[Row]:
    """In the order of `ids`. A run may be gone by now, since a late span can move its calls to another."""
    rows = run(service, "run_facts", bound | {"run_ids": ids}) if ids else []
    by_id = {row["run_id"]: row for row in rows}
    return [by_id[id] for id in ids if id in by_id]


def _public_id(number: int) -> str:
    return f"r{number:016x}"


def _run_row(row: Row) -> RunRow:
    return {
        "id": _public_id(row["run_id"]),
        "time": periods.rfc3339(row["time_ns"]),
        "service": row["its_service"] or None,
        "deployment": row["its_deployment"] or None,
        "agent": row["own_agent"] or None,
        "model": " + ".join(row["models"]) or None,
        "key": row["own_key"] or None,
        "conversation": row["own_conversation"] or row["its_conversation"] or None,
        "labels": row["its_labels"],
        "layer": row["its_layer"],
        "run": row["its_run"] or None,
        "case": row["its_case_id"] or None,
        "tool_path": row["own_tool_path"] or None,
        "cost_usd": None if row["is_partial"] else float(row["all_spend_usd"]),
        "spend_usd": float(row["selected_usd"]),
        "calls": row["all_calls"],
        "failed_calls": row["all_failed_calls"],
        "unpriced_calls": row["all_unpriced_calls"],
        "cache_hits": row["all_cache_hits"],
        "input_tokens": row["all_input_tokens"],
        "cached_input_tokens": row["all_cached_input_tokens"],
        "output_tokens": row["all_output_tokens"],
        "crashed": row["all_crashed_runs"] > 0,
        "looped": bool(row["has_looped"]),
        "graded_by": [source for source in sources_in(row["sources"]) if source != "provable"],
        "trace_id": row["own_trace_id"] or row["first_trace_id"] or None,
    }


def _charge(row: Row) -> Charge:
    row = row | {"time": row["time_ns"] and periods.rfc3339(row["time_ns"])}
    return cast(Charge, {name: None if row[name] == "" else row[name] for name in Charge.__annotations__})


def _several(named: list[Row]) -> CodedWarning:
    total, others = named[0]["total"], ", ".join(_public_id(row["run_id"]) for row in named[1:])
    message = f"{total:,} runs have this trace id, key or conversation. This is the latest. Others: {others}."
    return coded("several_runs", message, total)
