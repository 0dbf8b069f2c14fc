"""Traffic in which a filter that is left out, or wrong, changes the count."""

from random import Random

from tests.support.cases import FAIL, PASS
from tests.support.records import Case

HOUR = 3600
DAYS = 6


def untidy():
    """Six days from 2 March 2026, with episodes, several sources and layers, and much that is unstated."""
    case, chance = Case("untidy"), Random(4)

    def grade(on, source, evaluation, share, **stated):
        passed = chance.random() < share
        reason = None if passed or source == "ai_judge" else chance.choice(["late", None])
        stated |= {"source": source, "evaluation": evaluation, "reason": reason}
        case.event(on, **(PASS if passed else FAIL) | stated)

    for number in range(360):
        at = number * DAYS * 24 * HOUR / 360
        model = chance.choice(["zz-big", "zz-small"])
        stated = {
            "decision_type": chance.choice(["triage", "triage", None]),
            "layer": "benchmark" if chance.random() < 0.1 else None,
            "case": f"q{number % 3}" if number % 5 == 0 else None,
            "agent_revision": "r1" if number < 170 or (number < 220 and number % 2) else "r2",
            "truecount.label.team": chance.choice(["red", "blue", None]),
        }
        # The grid draws a model only if nearly all its cost is known, so one team's always is.
        is_unpriced = chance.random() < 0.06 and stated["truecount.label.team"] != "blue"
        cost = None if is_unpriced else 40.0 if number % 45 == 7 else {"zz-big": 1.25}.get(model, 0.5)
        call = {"op": "chat", "model": model, "cost": cost, "input": 10, "output": 5}
        top = f"{number}/top"
        if number % 4:
            case.span(top, at=at, **call | stated)
        else:
            case.span(top, at=at, op="invoke_agent", **stated)
            case.span(f"{number}/lead", top, **call)
            case.span(f"{number}/helper", top, **call | {"model": "zz-small", "cost": 0.25})
            grade(f"{number}/lead", "math", "exact", 0.7)
        if chance.random() < 0.8:
            grade(top, "math", "exact", 0.75)
        if chance.random() < 0.5:
            grade(top, "reality", "paid", 0.7)
        if chance.random() < 0.7:
            revision = "j2" if number % 6 == 1 else None
            grade(top, "ai_judge", "helpful", 0.7, grader_id="judge", grader_revision=revision)
    return case.records
