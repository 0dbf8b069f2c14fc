"""Every panel, run on a ClickHouse server as SigNoz runs it, equals REST."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache

import pytest

from tests.oracle.traffic import CONFIG, scenarios
from tests.support.records import MONDAY_NOON, Case, send
from tests.support.service import shared
from truecount_api.cli.signoz import definitions

from . import querier

pytestmark = pytest.mark.slow

DATABASE = "counted"
BOARDS = definitions.dashboards(DATABASE)
PANELS = {key: panel for board in BOARDS for key, panel in board["spec"]["panels"].items()}
VARIABLES = {v["spec"]["name"]: v["spec"] for board in BOARDS for v in board["spec"]["variables"]}
UNSTATED = "(not stated)"
ODD_MODEL = "o'dd, \\ [model]"


def ms(text):
    return round(datetime.fromisoformat(f"{text}Z").timestamp() * 1000)


def rfc3339(ms):
    return (datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=ms)).isoformat()


WEEK = ms("2026-03-06T03:17:20.250"), ms("2026-03-09T14:41:00.750")
MONTH = ms("2026-02-20T00:00:00"), ms("2026-03-20T00:00:00")
MONDAY = ms("2026-03-02T00:00:00"), ms("2026-03-03T00:00:00")
NOON = MONDAY_NOON // 10**6
MOMENTS = [NOON + edge + off for edge in (-43_200_000, 0, 1_800_500, 43_200_000) for off in (-1, 0, 1)]


def at_noon(name, verdicts):
    """A decision of 5 cents each minute, which passes or fails."""
    case = Case(name)
    for minute, verdict in enumerate(verdicts):
        grade = {"evaluation": "exact", "source": "math", "label": "pass" if verdict == "p" else "fail"}
        case.span(f"t{minute}/call", at=60 * minute, op="chat", cost=0.05, decision_type="refund", **grade)
    return case


@pytest.fixture(scope="module")
def service(shared_serve, clickhouse):
    flags = ["--clickhouse-url", clickhouse.url, "--database", DATABASE]
    service = shared_serve(CONFIG.toml, CONFIG.files, flags)
    cases = [*scenarios(1, 210), Case("unpriced"), Case("wrong"), Case("tiny"), Case("edges")]
    unpriced, wrong, tiny, edges = cases[-4:]
    cases += [at_noon("thirds", "ffp" * 20), at_noon("failing", "pfpfff")]
    graded = {"op": "chat", "evaluation": "exact", "source": "math"}
    unpriced.span("call", model="zz-unlisted", input=9, label="pass", **graded)
    wrong.span("call", model=ODD_MODEL, cost=0.5, label="fail", **graded)
    wrong.event("call", evaluation="tone", source="ai_judge", label="fail")
    tiny.span("call", cost=3e-9, label="pass", **graded)
    # Around the edges of days and hours. The costs are powers of 2, so a sum names its parts.
    for power, moment in enumerate(MOMENTS):
        edges.span(f"t{power}/call", at=(moment - NOON) / 1000, cost=2**power, label="pass", **graded)
    lossy = Case("lossy")
    lost = {"truecount.dropped.records": 3, "truecount.dropped.attributes": 5}
    lossy.span("call", op="chat", cost=1, **lost, **{"truecount.altered": "rounded_key"})
    lossy.span("fooled/call", cost=1, label="fail", **graded)
    lossy.event("fooled/call", evaluation="tone", source="ai_judge", label="pass")
    lossy.span("odd/call", **{"acme.usage.prompt_tokens": 7})
    asked = {"op": "chat", "model": "m", "output": 5, "gen_ai.provider.name": "openai"}
    lossy.span("stream/call", input=9, **asked, **{"litellm.call_id": "c1", "llm.is_streaming": "True"})
    lossy.span("cached/call", input=2000, library="opentelemetry.instrumentation.openai_v2", **asked)
    lossy.span("spring/call", op="chat", cost=1)
    lossy.span("spring/tool", "spring/call", op="framework", tool="clock")
    lossy.log("call", evaluation="exact", source="math", label="pass").time = 1
    records = [record for case in (*cases, lossy) for record in case.records]
    # In two rounds and with no merges, so that the panels meet rows that were taken back.
    clickhouse.client.command(f"SYSTEM STOP MERGES {DATABASE}.decisions")
    for half in (records[::2], records[1::2]):
        send(service, half)
        service.get("spend")
    return service


@pytest.fixture
def show(service, clickhouse):
    return lambda key, period, **variables: querier.show(clickhouse.client, PANELS[key], *period, **variables)


class Rest:
    """What each panel should show, by its key, from REST's answers alone."""

    def __init__(self, service, period, bucket, /, grade_source="math", **filters):
        self._bucket, self._source = bucket, grade_source
        filters |= {"from": rfc3339(period[0]), "to": rfc3339(period[1])}
        self._ask = cache(lambda route, **more: service.data(route, **filters | more))
        self._end = period[1]
        self._headline = self._ask("headline", source=grade_source)

    def cost_per_correct(self):
        return self._headline["cost_per_correct_usd"]

    def reality(self):
        return self._ask("headline", source="reality")["cost_per_correct_usd"]

    def correct_rate(self):
        return self._headline["correct_rate"]

    def decisions(self):
        return self._headline["decisions"]

    def spend(self):
        return _known_spend(self._headline)

    def unpriced(self):
        return self._headline["unpriced"]

    def coverage(self):
        return self._headline["coverage"]

    def correction(self):
        data = self._ask("correction", source=self._source)
        flattering, factor = _words(data["naive"]["cost_per_correct_usd"]), _words(data["factor"])
        return (
            [(flattering, _per_correct(self._headline), factor, self.decisions())] if self.decisions() else []
        )

    def lately(self):
        found = {name: self._before_the_end(days) for name, days in (("24 hours", 1), ("30 days", 30))}
        return [
            (name, _per_correct(data), data["correct_rate"], data["decisions"])
            for name, data in found.items()
            if data["decisions"]
        ]

    def grid(self):
        return [
            (
                row["decision_type"] or UNSTATED,
                row["model"] or UNSTATED,
                _per_correct(row),
                *(row[name] for name in ("correct_rate", "correct", "decisions")),
                _words(_known_spend(row)),
                row["unpriced"],
            )
            for row in self._ask("breakdown", source=self._source)["rows"]
            if row["decisions"]
        ]

    def correct_rate_over_time(self):
        return {
            (_seconds(row[self._bucket]), row["decision_type"] or UNSTATED): row["correct_rate"]
            for row in self._steps()
        }

    def cost_per_correct_over_time(self):
        points = {}
        for kind in {row["decision_type"] for row in self._steps()}:
            rows = [r for r in self._steps() if r["decision_type"] == kind and _known_spend(r) is not None]
            ends = [row for row in rows if row["cost_per_correct_usd"] is not None]
            series = (kind or UNSTATED) + ("" if ends else " (spend, none correct)")
            usd, correct = 0, 1
            for row in rows:
                usd += row["spend_usd"]
                if row in ends:
                    correct = round(row["spend_usd"] / row["cost_per_correct_usd"]) if row["spend_usd"] else 1
                if row in ends[:-1] or row is rows[-1]:
                    points[_seconds(row[self._bucket]), series] = usd / correct
                    usd = 0
        return points

    def judge(self):
        data = self._ask("agreement", a="ai_judge", b="ai_judge")
        return data["both"] / (data["both"] + data["neither"]) if data["both"] + data["neither"] else None

    def agreement(self):
        data = self._ask("agreement", a="ai_judge", b=self._source)
        counts = tuple(data[name] for name in ("both", "only_a", "only_b", "neither"))
        return [counts] if any(counts) else []

    def findings(self):
        beyond_sql = {
            *("last_call_only", "sampled_traces", "overlapping_episodes"),
            *("no_grades", "model_scores_zero", "models_score_alike"),
            *("config_fault", "unmatched_attributes", "bill_gap"),
            *("grader_failing", "grader_never_fails", "grader_matches_nothing"),
        }
        return [
            (check, found["severity"], found["meaning"], found["count"])
            for check, found in self._ask("quality").items()
            if check not in beyond_sql
        ]

    def _steps(self):
        rows = self._ask("breakdown", source=self._source, by=f"{self._bucket},decision_type")["rows"]
        return sorted((row for row in rows if row["decisions"]), key=lambda row: row[self._bucket])

    def _before_the_end(self, days):
        return self._ask("headline", source=self._source, **{"from": rfc3339(self._end - days * 86_400_000)})


class Rounded(str):
    """Equals a text that gives its number to four significant digits."""

    def __eq__(self, text):
        digits = Decimal(text).normalize().as_tuple().digits
        return len(digits) <= 4 and float(text) == pytest.approx(float(self), rel=5.001e-4, abs=0)


def _words(number):
    return "unknown" if number is None else Rounded(number)


def _per_correct(figures):
    return _words(figures["cost_per_correct_usd"]) if figures["correct"] else "none correct"


def _seconds(moment):
    return datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()


def _known_spend(figures):
    return figures["spend_usd"] if figures["decisions"] > figures["unpriced"] else None


ONE_TO_ONE = [name for name in vars(Rest) if not name.startswith("_")]


def assert_equal(show, rest, period, **variables):
    for key in ONE_TO_ONE:
        assert comparable(show(key, period, **variables)) == comparable(getattr(rest, key)()), key


def comparable(value):
    """Rows in one order, and floats to 12 digits."""
    if isinstance(value, list):
        return sorted(map(comparable, value), key=lambda row: row[:2])
    if isinstance(value, tuple):
        return tuple(map(comparable, value))
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    return float(f"{value:.12g}") if isinstance(value, float) else value


def test_no_panel_goes_untested():
    assert PANELS.keys() == {*ONE_TO_ONE, "spend_over_time", "unpriced_calls", "behind"}


@pytest.mark.parametrize(
    ("period", "bucket", "variables"),
    [
        (MONTH, "day", {}),
        (WEEK, "hour", {"grade_source": "provable"}),
        (WEEK, "hour", {"grade_source": "reality", "model": ["zz-heron", "zz-finch + zz-heron"]}),
        (MONTH, "day", {"decision_type": ["route", "refund"], "deployment": ["production"]}),
        (MONDAY, "hour", {"service": ["unpriced"]}),
        (MONDAY, "hour", {"model": [ODD_MODEL]}),
        ((40 * 86_400_000, 41 * 86_400_000), "hour", {}),
    ],
    ids=["month", "cut edges", "models", "types", "unpriced", "all wrong", "empty"],
)
def test_panels_equal_rest(service, show, period, bucket, variables):
    assert_equal(show, Rest(service, period, bucket, **variables), period, **variables)


def test_the_traffic_gives_the_panels_something_to_get_wrong(service, clickhouse, show):
    assert clickhouse.client.command(f"SELECT countIf(n < 0) FROM {DATABASE}.totals_v1") > 10
    assert {"steps", "other_layers", "unpriced"} <= service.warnings("headline").keys()
    assert [check for check, *_, count in show("findings", MONTH) if not count] == ["skipped"]
    assert all(show("agreement", MONTH)[0])


@pytest.mark.parametrize(
    ("period", "step"), [(WEEK, 3600), (MONTH, 86400), ((NOON - 1, NOON + 7_200_001), 60)]
)
def test_spend_over_time_equals_rest(service, show, period, step):
    points = show("spend_over_time", period, grade_source="reality")
    busiest = max(points, key=points.get)[0]
    for start, end in (period, (max(busiest * 1000, period[0]), min((busiest + step) * 1000, period[1]))):
        data = service.data("spend", source="reality", **{"from": rfc3339(start), "to": rfc3339(end)})
        inside = {key: usd for key, usd in points.items() if start // 1000 - step < key[0] < end / 1000}
        for series, name in (
            ("graded", "graded_usd"),
            ("ungraded", "ungraded_usd"),
            ("graders", "grader_usd"),
        ):
            assert sum(usd for key, usd in inside.items() if key[1] == series) == pytest.approx(data[name])


def test_a_short_period_is_drawn_by_the_minute(show):
    points = show("spend_over_time", (NOON - 3_600_000, NOON + 3_600_000), service=["edges"])
    assert {at - NOON // 1000: usd for (at, _), usd in points.items()} == {-60: 8, 0: 48, 1800: 448}


def test_a_period_holds_its_start_and_not_its_end(show):
    for first, last in [(0, 11), (1, 10), (2, 9), (1, 4), (3, 5), (4, 10), (5, 7), (7, 8), (7, 11)]:
        shown = show("spend", (MOMENTS[first], MOMENTS[last]), service=["edges"])
        assert shown == 2**last - 2**first, (first, last)


def test_unpriced_calls_equal_rest(service, show):
    by_model = show("unpriced_calls", MONTH, model=["zz-unlisted"])
    assert (
        sum(calls for *_, calls in by_model) == service.data("spend", model="zz-unlisted")["unpriced_calls"]
    )
    assert ("unpriced", "zz-unlisted", 1) in by_model


def test_an_unknown_is_not_zero(show):
    for key in ("cost_per_correct", "reality", "spend", "coverage", "judge"):
        assert show(key, MONDAY, service=["unpriced"]) is None, key
    assert show("spend_over_time", MONDAY, service=["unpriced"]) == {}
    assert show("cost_per_correct", MONDAY, service=["wrong"]) is None


def test_no_cost_is_rounded_away(show):
    assert show("cost_per_correct", MONDAY, service=["tiny"]) == 3e-9
    [(_, _, per_correct, *_, spend, _)] = show("grid", MONDAY, service=["tiny"])
    assert float(per_correct) == float(spend) == 3e-9
    for key, panel in PANELS.items():
        if "USD" in panel["spec"]["display"]["name"]:
            assert panel["spec"]["plugin"]["spec"]["formatting"]["decimalPrecision"] == "full", key


def test_the_cost_chart_hides_no_spend(show):
    def drawn(service):
        points = show("cost_per_correct_over_time", (NOON - 3_600_000, NOON + 7_200_000), service=[service])
        return {((at - NOON // 1000) // 60, series): usd for (at, series), usd in points.items()}

    assert show("cost_per_correct", MONDAY, service=["thirds"]) == pytest.approx(0.15)
    assert drawn("thirds") == pytest.approx({(minute, "refund"): 0.15 for minute in range(2, 60, 3)})
    assert drawn("failing") == pytest.approx({(0, "refund"): 0.05, (5, "refund"): 0.25})
    assert drawn("wrong") == {(0, "(not stated) (spend, none correct)"): 0.5}


def test_tables_are_legible(show):
    assert show("grid", MONDAY, service=["wrong"])[0][2] == "none correct"
    assert show("grid", MONDAY, service=["unpriced"])[0][2::4] == ("unknown", "unknown")
    tables = [
        panel["spec"]["plugin"] for panel in PANELS.values() if "Table" in panel["spec"]["plugin"]["kind"]
    ]
    assert {table["spec"]["formatting"]["decimalPrecision"] for table in tables} == {"4"}


def test_the_quality_table_has_room_for_every_row_and_puts_findings_first(show):
    counts = [count for *_, count in show("findings", MONDAY, service=["unpriced"])]
    assert counts[0] == sum(counts) == 1
    places = [item for board in BOARDS for grid in board["spec"]["layouts"] for item in grid["spec"]["items"]]
    [height] = [item["height"] for item in places if item["content"]["$ref"].endswith("/findings")]
    # In SigNoz's pages a unit of height is 52 pixels, a row of two lines 56, and the table's frame 135.
    assert 52 * height >= 135 + 56 * len(counts)


def test_the_first_screen_has_figures_when_its_30_minutes_are_empty(show):
    later = NOON + 5 * 3_600_000, NOON + 5 * 3_600_000 + 1_800_000
    assert show("decisions", later, service=["thirds"]) == 0
    lately = show("lately", later, service=["thirds"])
    assert lately == [("24 hours", "0.15", 1 / 3, 60), ("30 days", "0.15", 1 / 3, 60)]


def test_an_opinion_cannot_be_the_headline(show):
    assert VARIABLES["grade_source"]["plugin"]["spec"]["customValue"] == "math,reality,provable"
    assert show("judge", MONTH) > 0
    assert show("cost_per_correct", MONTH, grade_source="ai_judge") is None


@pytest.mark.parametrize("name", querier.FILTERS)
def test_a_variables_options_leave_no_decision_out(service, clickhouse, show, name):
    variable = VARIABLES[name]
    rows = querier.scalar(clickhouse.client, variable["plugin"]["spec"]["queryValue"])
    [everything, *options] = [option for (option,) in rows]
    assert [everything] == variable["defaultValue"] == querier.DEFAULTS[name]
    assert UNSTATED in options
    standing = clickhouse.client.query(f"SELECT {name} FROM {DATABASE}.current_v1 WHERE layer = 'online'")
    assert sorted(options) == sorted({value or UNSTATED for (value,) in standing.result_rows})
    assert show("decisions", MONTH, **{name: options}) == service.data("headline")["decisions"]


def test_a_count_with_nothing_waiting_is_not_behind(show):
    assert show("behind", MONTH) == 0


@pytest.mark.heavy
def test_gradebooks_run_shows_its_published_figures(serve, clickhouse):
    run = shared("data/gradebook-run")
    expected = json.loads((run / "expected.json").read_text())
    service = serve(flags=["--clickhouse-url", clickhouse.url, "--database", "gradebook"])
    service.send_files(sorted((run / "otlp").iterdir()))
    panels = {
        k: v for board in definitions.dashboards("gradebook") for k, v in board["spec"]["panels"].items()
    }
    always = ms("2020-01-01T00:00:00"), ms("2040-01-01T00:00:00")

    def show(key, period):
        return querier.show(clickhouse.client, panels[key], *period)

    assert_equal(show, Rest(service, always, "day"), always)
    assert show("correction", always) == [("0.0008767", "0.001507", "1.719", 420)]
    assert show("cost_per_correct", always) == pytest.approx(expected["math"]["cost_per_correct_usd"])
    assert show("reality", always) == pytest.approx(expected["reality"]["cost_per_correct_usd"])
