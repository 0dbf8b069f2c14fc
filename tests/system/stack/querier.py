"""Runs a query as SigNoz does: fills in its variables, and reads only the columns that it can."""

import math
import re

FILTERS = ("service", "deployment", "model", "decision_type")
DEFAULTS = {"grade_source": "math"} | {name: ["(all)"] for name in FILTERS}
NUMBERS = {"Float64", "Int64", "UInt64"}
TEXT = {"String", "LowCardinality(String)"}


def expand(sql, start_ms, end_ms, variables):
    values = {name: _literal(value) for name, value in variables.items()}
    for edge, ms in (("start", start_ms), ("end", end_ms)):
        values |= {
            f"{edge}_timestamp": ms // 1000,
            f"{edge}_timestamp_ms": ms,
            f"{edge}_timestamp_nano": ms * 10**6,
            f"{edge}_datetime": f"toDateTime({ms // 1000})",
        }
    for name in sorted(values, key=len, reverse=True):
        sql = sql.replace(f"${name}", str(values[name]))
    assert not re.search(r"\$|\{\{|\[\[", sql), "SigNoz would take the rest for variables, or a Go template"
    return sql


def _literal(value):
    if isinstance(value, list):
        return f"[{','.join(map(_literal, value))}]"
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def scalar(client, sql):
    """Rows, in which an unknown is None. A Nullable column is refused, since its NULL would show as 0."""
    result = client.query(sql)
    assert {kind.name for kind in result.column_types} <= NUMBERS | TEXT, result.column_types
    return [tuple(None if cell != cell else cell for cell in row) for row in result.result_rows]


def series(client, sql):
    """Points by (epoch seconds, *labels), without those that SigNoz skips."""
    result = client.query(sql, query_formats={"DateTime": "int"})
    if not result.result_rows:
        return {}
    time, *labels, value = (kind.name for kind in result.column_types)
    assert re.fullmatch(r"DateTime(\('UTC'\))?", time)
    assert set(labels) <= TEXT
    assert (result.column_names[-1], value) == ("value", "Float64")
    return {row[:-1]: row[-1] for row in result.result_rows if math.isfinite(row[-1])}


def panel_sql(panel):
    [query] = panel["spec"]["queries"]
    return query["spec"]["plugin"]["spec"]["query"]


def rule_sql(rule):
    [query] = rule["condition"]["compositeQuery"]["queries"]
    return query["spec"]["query"]


def show(client, panel, start_ms, end_ms, **variables):
    sql = expand(panel_sql(panel), start_ms, end_ms, DEFAULTS | variables)
    if panel["spec"]["queries"][0]["kind"] == "time_series":
        return series(client, sql)
    rows = scalar(client, sql)
    if panel["spec"]["plugin"]["kind"] == "signoz/NumberPanel":
        [[value]] = rows
        return value
    assert None not in [cell for row in rows for cell in row], "a table prints NaN as it stands"
    return rows


def evaluate(client, rule, now_ms):
    """The value of each series that trips the rule, by its labels; or "absent"."""
    amount, unit = re.fullmatch(r"(\d+)([mh])", rule["evaluation"]["spec"]["evalWindow"]).groups()
    end = (now_ms // 60_000 - 2) * 60_000
    start = end - int(amount) * {"m": 60_000, "h": 3_600_000}[unit]
    points = series(client, expand(rule_sql(rule), start, end, {}))
    if not points and rule["condition"].get("alertOnAbsent"):
        return "absent"
    [threshold] = rule["condition"]["thresholds"]["spec"]
    sign = {"above": 1, "below": -1}[threshold["op"]]
    return {key[1:]: value for key, value in points.items() if sign * value > sign * threshold["target"]}
