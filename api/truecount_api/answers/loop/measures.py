"""How well the loop itself works."""

from collections.abc import Iterable
from itertools import chain
from statistics import median_low
from typing import cast

from truecount_analysis.triage import health
from truecount_api.answers.envelope import Answer, answer
from truecount_api.answers.loop import fixes, suite
from truecount_api.answers.loop.shapes import Differences, Loop
from truecount_api.answers.loop.standing import Standings
from truecount_api.answers.parameters import Period
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.warnings import unpriced
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports import catalogue


def loop(service: Service, asked: Period) -> Answer[Loop]:
    bound = suite.every_layer(asked)

    def read() -> tuple[Loop, list[CodedWarning]]:
        standings, by_case = Standings(service), suite.runs_by_case(service, bound)
        runs = list(chain.from_iterable(by_case.values()))
        cases = [case for case in standings.registered if case.id in by_case]
        firsts = [its[0] for id in standings.reviewed() if (its := standings.of(id).promotions)]
        drafted = {
            case["id"]: case for review in standings.reviews for case in review.detail.get("cases", ())
        }
        edited = sum(
            (case.fingerprint, case.expectations) != (draft["fingerprint"], draft["expectations"])
            for case in standings.registered
            if (draft := drafted.get(case.id))
        )
        steps = len(standings.reviews) + edited
        # A case that has only had its contract checked, or errors, covers nothing yet.
        played = [case for case in cases if any(run.played for run in by_case[case.id])]
        costs = [health.cost_per_trial(by_case[case.id]) for case in played]
        cost = sum(filter(None, costs)) if costs and None not in costs else None
        modes = len({standings.taken_in_by(case.candidate) for case in played if case.candidate})
        slices = len({by_case[case.id][-1].slice for case in played})
        finds, changes = health.interactive_finds(runs), health.differences(runs)
        data: Loop = {
            "seconds_to_candidate": _seconds(
                review.detail["candidate_since_ns"] - review.detail["first_failure_ns"]
                for review in firsts
                if "candidate_since_ns" in review.detail
            ),
            "seconds_to_case": _seconds(review.time - review.detail["first_failure_ns"] for review in firsts),
            "cases": len(cases),
            "duplicate_rate": 1 - len({case.fingerprint for case in cases}) / len(cases) if cases else None,
            "refused_duplicates": sum(review.action == "refuse" for review in standings.reviews),
            "manual_steps": steps,
            "manual_steps_per_case": steps / len(drafted) if drafted else None,
            "interactive_failures": finds[0],
            "passed_in_replay": finds[1],
            "never_replayed": finds[2],
            "differences": cast(Differences, {name: changes[name] for name in Differences.__annotations__}),
            "failure_modes": modes,
            "slices": slices,
            "suite_cost_usd": cost,
            "failure_modes_per_usd": modes / cost if cost else None,
            "slices_per_usd": slices / cost if cost else None,
            "rows": fixes.fixes(service, standings),
        }
        return data, unpriced("Cases", costs.count(None))

    return answer(service, catalogue.find("loop"), bound, asked.wait, read)


def _seconds(waits: Iterable[int]) -> int | None:
    found = [max(wait, 0) // periods.SECOND for wait in waits]
    return median_low(found) if found else None
