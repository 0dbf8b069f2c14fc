"""The alert rules, by file name."""

from signoz.source.templates import sql
from signoz.source.widgets import Json
from truecount_api.cli.signoz.definitions import BUDGET_RULE, BUDGET_USD, CHANNEL


def _rule(name: str, text: str, query: str, op: str, target: float, window: str, every: str) -> Json:
    threshold = {"name": "warning", "op": op, "target": target, "matchType": "last", "channels": [CHANNEL]}
    return {
        "alert": name,
        "alertType": "TRACES_BASED_ALERT",
        "ruleType": "threshold_rule",
        "version": "v5",
        "schemaVersion": "v2alpha1",
        "annotations": {"summary": name, "description": text},
        "labels": {"app": "truecount"},
        "condition": {
            "compositeQuery": {
                "queryType": "clickhouse_sql",
                "panelType": "graph",
                "queries": [{"type": "clickhouse_sql", "spec": {"name": "A", "query": query}}],
            },
            "selectedQueryName": "A",
            "thresholds": {"kind": "basic", "spec": [threshold]},
        },
        "evaluation": {"kind": "rolling", "spec": {"evalWindow": window, "frequency": every}},
        "notificationSettings": {"usePolicy": False},
    }


def _absent(source: str, window: str) -> Json:
    """A rule for each source, since SigNoz calls a result absent only when it has no series at all."""
    text = f"No {source} grade has said right or wrong for {window}. Is its grader running, and exporting?"
    query = sql("alerts/grades_absent", source=source)
    # SigNoz demands a threshold, so this is one that cannot trip.
    rule = _rule(f"Truecount: {source} grades absent", text, query, "below", 0, window, "10m")
    rule["condition"] |= {"alertOnAbsent": True, "absentFor": 10}
    return rule


ALERTS = {
    "cost-over-budget": _rule(
        BUDGET_RULE,
        "A correct decision has cost {{$value}} USD over the last day. The budget is {{$threshold}}.",
        sql("alerts/cost_over_budget"),
        op="above",
        target=BUDGET_USD,
        window="24h",
        every="5m",
    ),
    "correct-rate-down": _rule(
        "Truecount: correct rate down",
        "The correct rate of the last 6 hours is {{$value}} points below that of the week before.",
        sql("alerts/correct_rate_down"),
        op="above",
        target=10,
        window="6h",
        every="5m",
    ),
    "math-grades-absent": _absent("math", "1h"),
    "reality-grades-absent": _absent("reality", "48h"),
    "count-stale": _rule(
        "Truecount: count stale",
        "The count is {{$value}} seconds behind, so dashboards and alerts are too. Read the service's log.",
        sql("alerts/count_stale"),
        op="above",
        target=300,
        window="5m",
        every="1m",
    ),
}
