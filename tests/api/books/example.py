"""A statement's answer, written out, for what needs no service."""

from math import fsum

RECEIPT = {
    "name": "headline",
    "version": 1,
    "sql": "SELECT 1",
    "sha256": "ab" * 32,
    "parameters": {},
    "rules_version": 1,
    "config_sha256": "cd" * 32,
    "prices_version": "0.4",
    "settled_through": "2026-11-01T08:00:00Z",
}


def headline(decisions, correct, spend_usd, unpriced=0):
    each = spend_usd / correct if correct and unpriced < decisions else None
    return {
        "source": "reality",
        "decisions": decisions,
        "correct": correct,
        "correct_rate": correct / decisions if decisions else None,
        "correct_rate_ci": None,
        "interval_method": None,
        "spend_usd": spend_usd,
        "unpriced": unpriced,
        "cost_per_correct_usd": each,
        "cost_per_correct_ci": each and (each * 0.9, each * 1.1),
        "crashed": 0,
        "crashed_usd": 0.0,
        "coverage": 0.9,
    }


def line(value, decisions=2, correct=1, spend_usd=10.0, unpriced=0):
    """Ungraded work adds a half to its spend."""
    return headline(decisions, correct, spend_usd, unpriced) | {
        "value": value,
        "kind": "unclaimed" if value is None else "stated",
        "all_spend_usd": spend_usd * 1.5,
        "unpriced_calls": unpriced,
    }


def answer(lines, keys=("label.customer",), **stated):
    """Its totals are those of the lines, and a price file has since halved its spend."""
    decisions, correct, unpriced = (
        sum(its[name] for its in lines) for name in ("decisions", "correct", "unpriced")
    )
    spend = fsum(its["spend_usd"] for its in lines)
    then, now = (headline(decisions, correct, usd, unpriced) for usd in (spend, spend / 2))
    change = then["cost_per_correct_usd"] and -now["cost_per_correct_usd"]
    repriced = {"decisions": 0, "correct": 0, "spend_usd": -spend / 2, "unpriced": 0, "change_usd": change}
    data = {
        "name": "2026-10",
        "closed_at": "2026-11-01T08:00:00Z",
        "start": "2026-09-30T22:00:00Z",
        "end": "2026-10-31T23:00:00Z",
        "tz": "Europe/Paris",
        "filters": {"source": ["reality"], "layer": ["online"]},
        "provisional": False,
        "then": then,
        "now": now,
        "change_usd": change,
        "causes": [{"cause": "repriced", **repriced}] if spend else [],
        "outlook": None,
        "all_spend_usd": spend * 1.5,
        "breakdowns": [{"by": key, "rows": lines} for key in keys],
        "labels": ["label.customer"],
        "bill": None,
        "receipt": RECEIPT,
        "warnings_then": [],
    }
    return {"query": RECEIPT, "data": data | stated, "warnings": []}


PROVISIONAL = {
    "provisional": True,
    "outlook": {
        "reason": "outcomes_due",
        "due_until": "2026-11-04T23:00:00Z",
        "usual_delay_seconds": 4 * 86_400,
        "ungraded_runs": 12,
        "ungraded_usd": 15.0,
        "may_be_overturned": 3,
        "low_usd": 3.0,
        "high_usd": 22.5,
    },
    "warnings_then": [{"code": "unpriced", "message": "Two decisions have no known cost.", "count": 2}],
    "bill": {
        "billed_usd": 50.0,
        "counted_usd": 45.0,
        "share": 0.9,
        "providers": ["openai"],
        "billed_days": 31,
    },
}
