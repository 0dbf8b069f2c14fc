import hashlib
import random
import tomllib
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import jsonschema
import openapi_spec_validator
import pytest

from tests.support.cases import FAIL, PASS, decide, problem
from tests.support.records import Case, send

AWKWARD = "a'b\\\t\"{source:String}%s\\N%(x)s/?é;--"
# Lord Howe's clocks go back half an hour, and London's forward, within this fortnight.
START = datetime(2026, 3, 25, tzinfo=UTC)
OFFSETS = sorted(random.Random(7).sample(range(14 * 86_400), 400))


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve()
    timed, mixed, nested, cases = (
        Case("timed", int(START.timestamp()) * 10**9),
        Case("mixed"),
        Case("nested"),
        Case("cases"),
    )
    for offset in OFFSETS:
        decide(timed, str(offset), PASS, at=offset)

    decide(
        mixed,
        "right",
        PASS,
        FAIL | {"at": -5, "reason": "typo"},
        PASS | {"source": "ai_judge", "label": "no"},
    )
    decide(mixed, "wrong", FAIL, cost=2.0)
    decide(mixed, "unpriced", PASS, cost=None)
    decide(mixed, "scored", PASS | {"label": None, "value": 4})
    decide(mixed, "broken", PASS | {"error": "Timeout"})
    decide(mixed, "paid", PASS | {"source": "reality"})
    decide(mixed, "offline", PASS, layer="regression", run="nightly")
    decide(mixed, "sourceless", PASS | {"source": None})
    decide(mixed, "inferred", FAIL | {"source": None, "evaluator_type": "deterministic"})
    mixed.log(id="never-came", **PASS)
    awkward = Case("awkward")
    decide(
        awkward,
        AWKWARD.replace("/", "") + "/x",
        PASS | {"evaluation": AWKWARD},
        model=AWKWARD,
        **{"truecount.label.a'b": AWKWARD},
    )

    nested.span("run", op="invoke_agent")
    for name in "ab":
        nested.span(name, "run", op="chat", id=name, cost=1.0)
    nested.log("run", **PASS)
    nested.log("a", **FAIL)
    nested.log(id="b", **PASS | {"source": "reality"})
    for number in range(40):
        decide(cases, str(number), PASS if number % 8 < 4 else FAIL, case=f"case-{number % 8}")
    send(service, [record for case in (timed, mixed, awkward, nested, cases) for record in case.records])
    return service


@pytest.mark.slow
def test_an_empty_store_gives_zeros_nulls_and_a_hint(serve):
    service = serve()
    for route in ("headline", "breakdown", "correction", "agreement", "spend", "decisions", "quality"):
        assert service.warnings(route) == {"empty_store": None}
    assert service.data("headline") == {
        "source": "math",
        "decisions": 0,
        "correct": 0,
        "spend_usd": 0,
        "unpriced": 0,
        "crashed": 0,
        "crashed_usd": 0,
    } | dict.fromkeys(
        [
            "correct_rate",
            "correct_rate_ci",
            "interval_method",
            "cost_per_correct_usd",
            "cost_per_correct_ci",
            "coverage",
        ]
    )
    assert service.data("correction")["factor"] is None
    assert service.data("decisions") == {"rows": [], "next": None, "previous": None}


def test_a_headline_says_what_it_leaves_out(service):
    answer = service.get("headline", service="mixed")
    assert [
        answer["data"][name] for name in ("decisions", "correct", "spend_usd", "cost_per_correct_usd")
    ] == [4, 2, 4, 4]
    assert service.warnings("headline", service="mixed") == {
        "unpriced": 1,
        "unscored_grades": 1,
        "grader_errors": 1,
        "unmatched_grades": 1,
        "inferred_source": 1,
        "unknown_source": 1,
        "other_sources": 2,
        "other_layers": 1,
    }
    assert service.data("headline", service="mixed", run="nightly")["decisions"] == 1


def test_steps_and_last_calls_are_warned_of(service):
    assert service.warnings("headline", service="nested", source="math") == {"steps": 1}
    assert service.warnings("headline", service="nested", source="math", level="step") == {"not_steps": 1}
    assert service.warnings("headline", service="nested", source="reality") == {"last_call_only": 1}


def test_no_flattering_figure_is_made_of_unknown_costs(service):
    data = service.data("correction", service="mixed", evaluation="exact", to="2026-03-02T12:00:00Z")
    assert data["naive"]["cost_per_correct_usd"] is None


def test_repeated_cases_widen_the_interval(service):
    data = service.data("headline", service="cases")
    assert data["interval_method"] == "wilson_clustered_by_case"
    assert data["correct_rate_ci"] == pytest.approx([0.215216, 0.784784], abs=1e-6)  # Wilson's for 4 of 8
    assert service.data("headline", service="timed")["interval_method"] == "wilson"


def test_any_period_is_exact(service):
    chance = random.Random(1)
    for _ in range(12):
        edges = [chance.choice(OFFSETS), chance.choice([*OFFSETS, 86_400 * 5, 3600 * 100])]
        start, end = sorted(edges)
        period = {
            "from": (START + timedelta(seconds=start)).isoformat(),
            "to": (START + timedelta(seconds=end)).isoformat(),
        }
        assert service.data("headline", service="timed", **period)["decisions"] == sum(
            start <= at < end for at in OFFSETS
        )
    first = f"{START + timedelta(seconds=OFFSETS[0]):%Y-%m-%dT%H:%M:%S}"
    assert service.data("headline", service="timed", to=f"{first}.000000001Z")["decisions"] == 1


@pytest.mark.parametrize(
    "zone", ["UTC", "Europe/London", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Kiritimati"]
)
def test_buckets_follow_the_zone(service, zone):
    local = [(START + timedelta(seconds=offset)).astimezone(ZoneInfo(zone)) for offset in OFFSETS]
    buckets = {
        "day": lambda at: at.date().isoformat(),
        "week": lambda at: (at.date() - timedelta(days=at.weekday())).isoformat(),
        "month": lambda at: at.date().replace(day=1).isoformat(),
        "hour": lambda at: at.replace(minute=0, second=0).isoformat(),
    }
    for key, bucket in buckets.items():
        rows = service.data("breakdown", service="timed", by=key, tz=zone)["rows"]
        assert {row[key]: row["decisions"] for row in rows} == Counter(map(bucket, local))
    day = {"from": "2026-03-29", "to": "2026-03-30", "tz": zone}
    assert service.data("spend", service="timed", **day)["calls"] == sum(at.day == 29 for at in local)


def test_pages_hold_each_decision_once_latest_first(service):
    rows, cursor = [], {}
    while cursor is not None:
        page = service.data("decisions", service="timed", limit=150, **cursor)
        rows += page["rows"]
        cursor = page["next"] and {"cursor": page["next"]}
    assert [row["response_id"] for row in rows] == [f"timed:{offset}" for offset in reversed(OFFSETS)]


def test_a_decision_is_explained(service):
    decision = service.data("decisions/mixed:right")
    assert decision == service.data(f"decisions/{decision['id']}")
    assert decision["verdicts"] == {"math": "correct", "provable": "correct", "ai_judge": "incorrect"}
    assert (decision["cost_usd"], decision["cost_origin"]) == (1, "stated_on_call")
    assert decision["trace_id"] == Case("mixed").ref("right/call").trace
    assert sorted((g["source"], g["outcome"], g["standing"]) for g in decision["grades"]) == [
        ("ai_judge", "incorrect", True),
        ("math", "correct", True),
        ("math", "incorrect", False),
    ]
    [episode] = [row for row in service.data("decisions", service="nested")["rows"] if row["call_count"] == 2]
    assert [call["response_id"] for call in service.data(f"decisions/{episode['id']}")["calls"]] == [
        "nested:a",
        "nested:b",
    ]
    assert problem(service.http.get("/api/v1/decisions/nothing")) == (404, "not_found")


def test_users_text_stays_text(service):
    filters = {"model": AWKWARD, "evaluation": AWKWARD, "label.a'b": AWKWARD}
    [row] = service.data("breakdown", by="model,evaluation,label.a'b", **filters)["rows"]
    assert {name: row[name] for name in filters} == filters
    assert service.data("headline", model="' OR 1 = 1 --")["decisions"] == 0


@pytest.mark.parametrize(
    ("query", "code", "reason"),
    [
        ("headline?modle=x", "unknown_parameter", "Did you mean 'model'"),
        ("headline?label.=x", "unknown_parameter", "label."),
        ("headline?start=7d", "unknown_parameter", "start"),
        ("spend?level=step", "unknown_parameter", "level"),
        ("queries?model=x", "unknown_parameter", "model"),
        ("headline?source=ai_judge", "source_not_provable", "opinion"),
        ("breakdown?source=human", "source_not_provable", "opinion"),
        ("headline?source=math&source=reality", "invalid_parameter", "only once"),
        ("headline?from=yesterday", "invalid_parameter", "not a time"),
        ("headline?to=2026-02-30", "invalid_parameter", "not a time"),
        ("headline?from=1d&to=2d", "invalid_parameter", "later than"),
        ("headline?tz=Mars/Olympus", "invalid_parameter", "IANA"),
        ("headline?tz=../../etc/passwd", "invalid_parameter", "IANA"),
        ("headline?wait=61", "invalid_parameter", "wait"),
        ("headline?wait=nan", "invalid_parameter", "wait"),
        ("headline?version=2", "unknown_version", "no version 2"),
        ("breakdown?by=colour", "invalid_parameter", "not a key"),
        ("decisions?cursor=x", "invalid_parameter", "cursor"),
    ],
)
def test_a_bad_question_is_refused_with_the_reason(service, query, code, reason):
    response = service.http.get(f"/api/v1/{query}")
    assert problem(response) == (422, code)
    assert reason in response.json()["detail"]


def test_a_receipt_names_the_sql_that_anyone_can_read(service):
    receipt = service.get("headline", source="reality", **{"from": "2026-03-01", "tz": "Asia/Tokyo"})["query"]
    query = service.data(f"queries/{receipt['name']}", version=receipt["version"])
    for text in (query, receipt):
        assert hashlib.sha256(text["sql"].encode()).hexdigest() == text["sha256"]
    assert "'reality' IN ('math', 'reality', 'provable')" in receipt["sql"]
    assert "{source:String} IN ('math', 'reality', 'provable')" in query["sql"]
    assert query["parameters"].keys() <= receipt["parameters"].keys()
    assert (receipt["parameters"]["source"], receipt["parameters"]["from"]) == (
        "reality",
        "2026-02-28T15:00:00Z",
    )
    assert query in service.data("queries")["rows"]


@pytest.mark.slow
def test_the_openapi_document_is_true(service):
    document = service.http.get("/openapi.json").json()
    openapi_spec_validator.validate(document)
    names = {"{id}": "mixed:right", "{name}": "headline"}
    service.http.post("/api/v1/statements", params={"name": "2026-03"}).raise_for_status()
    checked = 0
    for path, methods in document["paths"].items():
        if "get" in methods and not path.endswith(("verify", "metrics", "export")):
            stem, _, last = path.rpartition("/")
            name = (
                Case("mixed").ref("right/call").trace
                if stem.endswith(("traces", "runs"))
                else names.get(last, last)
            )
            if "/candidates/" in path:
                candidate = service.data("candidates")["rows"][0]["id"]
                stem, _, name = path.format(id=candidate).rpartition("/")
            sides = {"by": "period", "baseline": "..2026-03-03", "candidate": "2026-03-03.."}
            asked = sides if last in ("compare", "gate") else {}
            if "/statements/" in path:
                stem, _, name = path.format(name="2026-03").rpartition("/")
                asked = {"cause": "regraded"} if last == "decisions" else {}
            response = service.http.get(f"{stem}/{name}", params=asked)
            schema = methods["get"]["responses"][str(response.status_code)]["content"]["application/json"][
                "schema"
            ]
            jsonschema.validate(response.json(), schema | {"components": document["components"]})
            checked += 1
    assert checked == 44


def test_pages_miss_nothing_however_rare_the_matches(service):
    case = Case("sparse")
    for number in range(200):
        decide(case, f"r{number}", PASS, at=number // 3, difficulty="rare" if number % 70 < 2 else "common")
    send(service, case.records)
    asked = {"service": case.name, "difficulty": "rare"}
    whole, paged, cursor = service.data("decisions", **asked)["rows"], [], {}
    while cursor is not None:
        page = service.data("decisions", limit=1, **asked, **cursor)
        paged += page["rows"]
        cursor = page["next"] and {"cursor": page["next"]}
    assert (paged, len(whole)) == (whole, 6)


def test_a_period_over_several_months_is_exact_wherever_it_is_cut(service):
    case, draw = Case("months"), random.Random(3)
    times = [*sorted(draw.uniform(-40, 70) * 86400 // 1 for _ in range(300)), -129600, 29.5 * 86400]
    for number, at in enumerate(times):
        decide(case, f"r{number}", PASS, at=at)
    send(service, case.records)
    for start, end in [(-129_600, 29.5 * 86_400), *(sorted(draw.sample(times, 2)) for _ in range(12))]:
        period = {
            name: datetime.fromtimestamp(case.start / 10**9 + at, UTC).isoformat()
            for name, at in (("from", start), ("to", end))
        }
        found = service.data("headline", service=case.name, **period)["decisions"]
        assert found == sum(start <= at < end for at in times), period


@pytest.mark.parametrize("layer", ["regresion", "Online", "ALL"])
def test_a_misspelt_layer_is_refused(service, layer):
    assert problem(service.http.get(f"/api/v1/headline?layer={layer}")) == (422, "invalid_parameter")


def test_a_wider_episode_takes_in_the_costs_that_inner_ones_state(service):
    case = Case("stated")
    for trace in "ab":
        case.span(f"{trace}/run", op="invoke_agent", key="T", cost=0.1)
        case.event(f"{trace}/run", **PASS)
        for call in "12":
            case.span(f"{trace}/{call}", f"{trace}/run", op="chat", cost=0.01)
    send(service, case.records)
    send(service, [case.log(key="T", **PASS | {"source": "reality"})])
    for route in ("spend", "headline"):
        assert service.data(route, service=case.name, source="reality")["spend_usd"] == 0.2


def test_a_decision_that_leaves_a_run_is_not_found_there_by_the_index(service):
    case = Case("leaves")
    for name in ("stays", "renamed", "moved"):
        decide(case, name, PASS, run="left", at=100)
    send(service, case.records)
    assert service.data("headline", run="left")["decisions"] == 3
    # Neither the row that replaces one nor that which takes one back names the run.
    send(service, [case.log("renamed/call", at=101, run="joined", **PASS)])
    assert service.data("headline", run="left")["decisions"] == 2
    send(service, [case.span("copy/call", at=1, op="chat", id="moved", run="joined")])
    assert [service.data("headline", run=run)["decisions"] for run in ("left", "joined")] == [1, 2]


def test_crashed_runs_stand_beside_the_figures(service):
    case = Case("crashes")
    for name, model, failed in (("fine", "zz-a", False), ("lost", "zz-b", True), ("graded", "zz-a", True)):
        case.span(f"{name}/run", op="invoke_agent", failed=failed)
        case.span(f"{name}/first", f"{name}/run", op="chat", model=model, cost=1.0)
        case.span(f"{name}/last", f"{name}/run", op="chat", model=model, cost=2.0)
    case.log("fine/run", **PASS)
    case.log("graded/run", **FAIL)
    send(service, case.records)
    data = service.data("headline", service=case.name)
    assert (data["spend_usd"], data["crashed"], data["crashed_usd"]) == (6, 1, 3)
    assert service.warnings("headline", service=case.name) == {"crashed": 1}
    assert service.warnings("routing", service=case.name)["crashed"] == 1
    assert service.data("headline", service=case.name, source="reality")["crashed"] == 2
    rows = service.data("breakdown", service=case.name, by="month,lead_model")["rows"]
    assert [(row["lead_model"], row["decisions"], row["crashed"], row["crashed_usd"]) for row in rows] == [
        ("zz-a", 2, 0, 0),
        ("zz-b", 0, 1, 3),
    ]
    rows = service.data("breakdown", service=case.name, by="evaluation")["rows"]
    assert {row["evaluation"]: row["crashed"] for row in rows} == {None: 1, "exact": 0}


def test_a_conversation_is_the_unit_of_an_interval_where_there_is_no_case(service):
    case = Case("talks")
    for number in range(40):
        stated = {"gen_ai.conversation.id": f"talk-{number % 8}"}
        decide(case, str(number), PASS if number % 8 < 4 else FAIL, **stated)
    send(service, case.records)
    interval = service.data("headline", service=case.name)["correct_rate_ci"]
    assert interval == pytest.approx([0.215216, 0.784784], abs=1e-6)  # Wilson's for 4 of 8
    [route] = service.data("routing", service=case.name)["rows"]
    assert route["models"][0]["correct_rate_ci"] == pytest.approx(interval)
    rows = service.data("breakdown", service=case.name, by="conversation")["rows"]
    assert [row["decisions"] for row in rows] == [5] * 8
    assert service.data("headline", conversation=rows[0]["conversation"])["correct"] == 5
    assert "no_cases" in service.warnings("trials", service=case.name)


def test_spend_splits_by_kind(service):
    case = Case("kinds")
    case.span("run", op="invoke_agent")
    case.span("plan", "run", op="chat", cost=1.0)
    case.span("search", "run", op="execute_tool", cost=0.5, **{"gen_ai.tool.name": "search"})
    case.span("reply", "run", op="chat", cost=1.0)
    case.log("run", **PASS, **{"truecount.cost.usd": 4.0, "truecount.cost.kind": "human"})
    case.log("plan", **PASS | {"source": "reality"}, **{"truecount.cost.usd": 0.25})
    send(service, case.records)
    data = service.data("spend", service=case.name, by="kind", source="math")
    kinds = {row["kind"]: row["spend_usd"] for row in data["rows"]}
    assert kinds == {"model": 2, "tool": 0.5, "human": 4, "other": 0.25}
    assert data["spend_usd"] == data["graded_usd"] == 6.75
    assert "rows" not in service.data("spend", service=case.name)
    assert problem(service.http.get("/api/v1/spend?by=colour")) == (422, "invalid_parameter")


def test_a_call_is_explained_by_its_parts_and_its_copies(service):
    case = Case("parts")
    usage = {"op": "chat", "model": "gpt-4o-mini", "input": 1000, "cache_read": 800, "output": 10}
    case.span("run", op="invoke_agent", key="T-7", end=60)
    wrapper = case.span("wrapper", "run", end=50, **usage)
    case.span("call", "wrapper", **usage)
    case.span("search", "run", op="execute_tool", cost=0.5, **{"gen_ai.tool.name": "search"})
    case.log("run", **PASS)
    send(service, case.records)
    key = case.spans["run"].attributes["truecount.key"]
    decision = service.data(f"decisions/{key}")
    [call] = decision["calls"]
    assert [(its["part"], its["count"], its["rate_usd"]) for its in call["usage"]] == [
        ("input", 200, 0.15),
        ("output", 10, 0.6),
        ("cache_read", 800, 0.075),
    ]
    assert sum(its["cost_usd"] for its in call["usage"]) == pytest.approx(call["cost_usd"])
    [related] = call["related"]
    assert (related["reason"], related["joined"], related["span_id"]) == ("wrapper", True, wrapper.ref.span)
    assert [(its["kind"], its["name"], its["cost_usd"]) for its in decision["costs"]] == [
        ("tool", "search", 0.5)
    ]
    shown = service.cli("decisions", key).stdout
    assert "800 at $0.075 per 1,000,000" in shown
    assert f"Joined: span {wrapper.ref.span}" in shown
    assert "$0.500000, search" in shown


def test_a_key_or_a_conversation_finds_its_decision_and_no_neighbour(service):
    case = Case("found")
    case.span("batch")
    for name in "ab":
        case.span(name, "batch", key=name)
        case.span(f"call-{name}", name, op="chat", id=name, **{"gen_ai.conversation.id": "found-talk"})
    case.log("call-a", **PASS)
    case.log(key="b", **PASS)
    send(service, case.records)
    for name in "ab":
        answer = service.get(f"decisions/{case.spans[name].attributes['truecount.key']}")
        assert (answer["data"]["response_id"], answer["warnings"]) == (f"found:{name}", [])
    assert service.warnings("decisions/found-talk") == {"several_decisions": 2}


def test_ambiguous_keys_and_unreadable_costs_are_found(service):
    case = Case("twice")
    for name in ("support", "review"):
        case.span(f"{name}/call", op="chat", key="1042", cost=1.0, resource={"service": name})
    case.log(key="1042", **PASS)
    decide(case, "odd", PASS | {"truecount.cost.usd": "a lot"})
    send(service, case.records)
    assert service.warnings("headline", service=case.name)["ambiguous_keys"] == 1
    assert "ambiguous_keys" not in service.warnings("headline", service=case.name, source="reality")
    found = service.data("quality", service=case.name)
    assert found["ambiguous_keys"]["count"] == 1
    pasted = tomllib.loads(found["ambiguous_keys"]["cure"].partition("\n")[2])
    assert pasted == {"keys": {"shared": [["review", "support"]]}}
    assert found["unpriced"]["examples"] == ["added other costs: 1 that cannot be read"]


def test_calls_and_costs_add_up_to_the_spend(service):
    case = Case("adds")
    case.span("run", op="invoke_agent", cost=3.0)
    for name in "ab":
        case.span(name, "run", op="chat", cost=1.0)
    case.log("run", grader_cost=0.25, **PASS, **{"truecount.cost.usd": 4.0})
    case.log(id="no-call", cost=0.5, **PASS)
    send(service, case.records)
    spent = service.data("spend", layer="all")["spend_usd"]
    sql = "SELECT toFloat64((SELECT sum(cost_usd) FROM calls_v1) + (SELECT sum(cost_usd) FROM costs_v1))"
    assert service.http.post("/api/v1/sql", json={"sql": sql}).json()["data"]["rows"] == [
        [pytest.approx(spent)]
    ]


@pytest.mark.parametrize("route", ["spend", "decisions", "correction", "routing", "breakdown"])
def test_last_calls_are_warned_of_wherever_they_bear(service, route):
    assert service.warnings(route, service="nested", source="reality")["last_call_only"] == 1


def test_the_first_hour_of_all_has_a_bucket_in_any_zone(service):
    case = Case("dawn", 0)
    span = case.span("call", at=0, op="chat", cost=1.0)
    span.start = span.end = 0
    case.event("call", at=0, **PASS)
    decide(case, "soon", PASS, at=60)
    send(service, case.records)
    rows = service.data("breakdown", service=case.name, by="hour,month", tz="Asia/Kolkata")["rows"]
    assert sum(row["decisions"] for row in rows) == 2
    assert all(row["hour"].endswith(":00:00+05:30") for row in rows)
