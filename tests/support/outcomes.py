"""Many graded decisions in a line."""

from tests.support.cases import FAIL, PASS
from tests.support.records import send

TRIAL = "truecount.trial"


def answered(case, outcomes, *, cased=False, at=0, grade=(), **stated):
    """A call for each outcome: 1 or 0, a list of grades, or None for no grade. Returns the spans' names."""
    names = []
    for number, outcome in enumerate(outcomes):
        names.append(f"{len(case.spans)}/call")
        known = {"case": f"q{number:03}"} if cased else {}
        case.span(names[-1], at=at, **{"op": "chat", "model": "zz", "cost": 1.0} | known | stated)
        for its in (
            outcome if isinstance(outcome, list) else [] if outcome is None else [(FAIL, PASS)[outcome]]
        ):
            case.event(names[-1], at=at, **its | dict(grade))
    return names


def asking(service, case):
    """Sends the case, and gives a way to ask about it alone."""
    send(service, case.records)
    service.get("spend")  # a command would wait only two seconds for the count

    def ask(route, **parameters):
        answer = service.get(route, service=case.name, **parameters)
        return answer["data"] | {"warnings": {warning["code"] for warning in answer["warnings"]}}

    return ask


def picked(data, *names):
    return tuple(data[name] for name in names)
