"""A receipt's SQL gives its answer to any reader, and so does its query's general form."""

import hashlib
from decimal import Decimal

import pytest

from tests.oracle.traffic import CONFIG, scenarios
from tests.support.cases import FAIL, PASS, decide
from tests.support.records import Case, send
from truecount_api.answers import parameters
from truecount_queries.reports.catalogue import catalogue
from truecount_queries.templates import statements

pytestmark = pytest.mark.slow

READ, ADMIN = ({"authorization": f"Bearer {token}"} for token in ("r3ad", "adm1n"))
ODD = [
    "o'b\"r`ien",
    "{source:String} {{ x }} {% y %}",
    "back\\slash\\n\\",
    "100% %s %(a)s %%",
    "two;\n\nlines\r\n\tand -- /* $$",
    "\x1b[2J\x00\x7f\u2028서울",
    "x FORMAT CSV SETTINGS a = 1 LIMIT 0",
]
SCOPES = [
    {},
    {"layer": "all", "label.team": ["red", ""], "label.region": ["north", ""]},
    {f"label.{ODD[0]}": ODD, "model": ODD},
    {"evaluation": ["exact", "paid", *ODD], "from": "2026-03-02", "to": "2026-03-09", "tz": "Asia/Kathmandu"},
    {"grader": ["", *ODD], "from": "2026-03-01", "to": "2026-04-01"},
]
VERDICTS = [*SCOPES, {"reason": ["mismatch", "", *ODD], "grader_revision": ["", "g1"]}]
LEVELS = [*VERDICTS, {"level": "step", "layer": "all"}]
KEYS = [
    {"by": "hour,label.team", "tz": "Asia/Kathmandu"},
    {"by": "day,week,month", "tz": "America/New_York", "source": "provable"},
    {"by": f"label.{ODD[0]},model"},
    {"by": "month,lead_model,conversation"},
    {"by": "evaluation,grader"},
    {"by": "reason,grader_revision"},
    {"by": "service,deployment,difficulty,layer,run,case,trial,agent_revision", "layer": "all"},
]


def fields(*names, **renamed):
    """Of one row, or of each of `rows`."""

    def figures(data, rows):
        pairs = {name: name for name in names} | renamed
        told = [[row[name] for name in pairs] for row in data.get("rows", [data])]
        return told, [[row[column] for column in pairs.values()] for row in rows]

    return figures


def page(data, rows):
    return [row["id"] for row in data["rows"]], [row["id"] for row in rows[:50]]


def runs(data, rows):
    return [data["runs"], data["spend_usd"]], [rows[0]["runs"], rows[0]["spend"]]


def quality(data, rows):
    totals = {row["check"]: row["total"] for row in rows}
    checks = ("unpriced", "unknown_source", "unscored_grades", "unmatched_grades", "regraded")
    return [(c, data[c]["count"]) for c in checks], [(c, totals.get(c, 0)) for c in checks]


def trials(data, rows):
    return [data["passes"]], [sum(row["passes"] * row["cases"] for row in rows)]


def judges(data, rows):
    told = sum(row["judged"] for row in data["rows"])
    return [told], [sum(row["decisions"] for row in rows if row["in_all"])]


HEADLINE = fields("decisions", "correct", "cost_per_correct_usd", spend_usd="spend")
# For each route whose receipt is one statement: its answer's figures beside the statement's, and what to ask.
ROUTES = {
    "headline": (HEADLINE, [*LEVELS, {"source": "reality"}]),
    "breakdown": (HEADLINE, LEVELS + KEYS),
    "correction": (fields("factor"), LEVELS),
    "agreement": (fields("both", "only_a", "only_b", "neither"), [*LEVELS, {"a": "ai_judge", "b": "math"}]),
    "spend": (fields("graded_usd", "grader_usd", spend_usd="spend", calls="all_calls"), SCOPES),
    "runs": (runs, [*SCOPES, {"call_model": ODD, "order": "latest"}, {"crashed": True}]),
    "decisions": (page, [*LEVELS, {"verdict": "incorrect", "level": "all"}]),
    "total": (fields("decisions", spend_usd="spend"), [*LEVELS, {"question": "exact", "judge": "judge"}]),
    "quality": (quality, SCOPES),
    "trials": (trials, VERDICTS),
    "judges": (judges, SCOPES[:4]),
    "judges/sample": (fields(decision_id="id"), SCOPES[:4]),
    f"traces/{Case('odd').ref('0/call').trace}": (fields("span_id", "seconds"), [{}]),
}


@pytest.fixture(scope="module")
def service(shared_serve, clickhouse):
    flags = ["--clickhouse-url", clickhouse.url, "--read-token", "r3ad", "--admin-token", "adm1n"]
    service, odd = shared_serve(CONFIG.toml, CONFIG.files, flags), Case("odd")
    judge = {"source": "ai_judge", "grader_id": "judge"}
    for number, text in enumerate(ODD):
        stated = {"cost": 2**number, "model": text, f"truecount.label.{ODD[0]}": text}
        decide(odd, str(number), PASS, PASS | judge, case=f"c{number % 2}", **stated)
    decide(odd, "unchecked", FAIL | judge, key="ticket")
    records = [record for case in (odd, *scenarios(5, 120)) for record in case.records]
    service.http.headers.update(ADMIN)
    # In two rounds and with no merges, so that the queries meet rows that were taken back.
    clickhouse.client.command("SYSTEM STOP MERGES truecount.decisions")
    for half in (records[::2], records[1::2]):
        send(service, half)
        service.get("spend")
    service.http.headers.update(READ)
    return service


@pytest.fixture
def on_server(clickhouse):
    def rows(sql, bound=None):
        return list(clickhouse.client.query(sql, bound, {"database": "truecount"}).named_results())

    return rows


def pasted(service, sql):
    response = service.http.post("/api/v1/sql", json={"sql": sql})
    assert response.status_code == 200, response.text
    data = response.json()["data"]
    return [dict(zip(data["columns"], row, strict=True)) for row in data["rows"]]


def alike(value):
    """As text, with numbers to 10 digits and lists in one order."""
    if isinstance(value, dict):
        return alike(list(value.items()))
    if isinstance(value, list):
        return str(sorted(map(alike, value)))
    if isinstance(value, tuple):
        return str([*map(alike, value)])
    return f"{float(value):.10g}" if isinstance(value, int | float | Decimal) else str(value)


@pytest.mark.parametrize(
    ("route", "asked"),
    [(route, asked) for route, (_, questions) in ROUTES.items() for asked in questions],
    ids=lambda its: its[:13] if isinstance(its, str) else ",".join(name[:10] for name in its),
)
def test_a_receipt_gives_its_answer(service, on_server, route, asked):
    answer = service.get(route, **asked)
    receipt = answer["query"]
    assert hashlib.sha256(receipt["sql"].encode()).hexdigest() == receipt["sha256"]
    general = service.data(f"queries/{receipt['name']}")["sql"]
    for rows in (pasted(service, receipt["sql"]), on_server(general, receipt["parameters"])):
        told, found = ROUTES[route][0](answer["data"], rows)
        assert alike(told) == alike(found)
        assert asked or (told and told != [0])


@pytest.mark.parametrize("asked", [*KEYS[2:6], {"by": "kind,agent,tool", "call_model": ODD}], ids=str)
def test_the_receipt_of_a_split_gives_its_rows(service, on_server, asked):
    answer = service.get("spend", **asked)
    receipt, general = answer["query"], service.data("queries/spend_by")["sql"]
    for rows in (pasted(service, receipt["sql"]), on_server(general, receipt["parameters"])):
        told, found = fields(spend_usd="all_spend_usd", calls="all_calls")(answer["data"], rows)
        assert alike(told) == alike(found) != "[]"


def test_an_odd_value_selects_its_own_decision(service, cli):
    for number, text in enumerate(ODD):
        flags = ["--token", "r3ad", "--model", text, "--label", f"{ODD[0]}={text}"]
        answer = service.get("headline", model=text, **{f"label.{ODD[0]}": text})
        printed = cli("headline", *flags, "--format", "sql").out
        assert printed == answer["query"]["sql"] + "\n"
        table = cli("sql", "--token", "r3ad", "--format", "json", "--", printed).data
        assert table["rows"][0][table["columns"].index("spend")] == answer["data"]["spend_usd"] == 2**number


@pytest.mark.parametrize(
    ("route", "asked"),
    [
        ("compare", {"baseline": "zz-heron", "candidate": "zz-finch"}),
        ("gate", {"baseline": ODD[0], "candidate": ODD[2]}),
        ("routing", {}),
        ("cascades", {"layer": "all"}),
        ("drift", {"from": "2026-03-08", "to": "2026-03-12"}),
        ("explain", {"baseline": "..2026-03-06", "candidate": "2026-03-06.."}),
        ("suite", {}),
    ],
)
def test_each_statement_of_a_longer_receipt_is_an_audit(service, route, asked):
    receipt = service.get(route, **asked)["query"]
    assert hashlib.sha256(receipt["sql"].encode()).hexdigest() == receipt["sha256"]
    tables = [pasted(service, sql) for sql in statements(receipt["sql"])]
    assert any(tables) or route == "suite"  # no case has run


def test_a_judges_receipt_binds_what_its_sql_ran_with(service, on_server):
    receipt = service.get("judges", service="odd")["query"]
    general = on_server(service.data("queries/judges")["sql"], receipt["parameters"])
    for rows in (general, pasted(service, receipt["sql"])):
        assert [row["cases"] for row in rows if row["in_all"] and row["truth"] == "right"] == [2]


@pytest.fixture(scope="module")
def found_ids(service):
    """The parameters that name a run, a decision and a candidate in the store."""
    return {
        "run_ids": [int(service.data("runs", service="odd")["rows"][0]["id"][1:], 16)],
        "ids": [service.data("decisions/odd:0")["id"], service.data("candidates")["rows"][0]["id"]],
    }


@pytest.mark.parametrize(
    "asked", [{"layer": ["all"]}, {"evaluation": ["exact"], "by": ["day,label.team,reason"]}], ids=str
)
@pytest.mark.parametrize(
    "query", [query for query in catalogue() if len(statements(query.sql)) == 1], ids=lambda query: query.name
)
def test_a_general_form_agrees_with_what_runs(found_ids, on_server, query, asked):
    bound = parameters.BreakdownParameters.model_validate(asked).bind() | {
        "a": "math",
        "b": "ai_judge",
        "against": "any",
        "judge": [],
        "question": [],
        "correctness": ["correct"],
        "assumed": [["judge", "", "exact"]],
        "by_case": True,
        "limit": 10_000,
        "size": 20,
        "seed": 1,
        "verdict": "",
        "before_id": "",
        "before_ns": 0,
        "backwards": False,
        **dict.fromkeys(("cost", "other_source", "other_verdict", "judge_said", "fix", "cluster_type"), ""),
        **{name: [] for name in ("call_model", "agent", "tool", "kind")},
        **dict.fromkeys(("crashed", "looped", "unpriced", "cache_hit"), False),
        "order": "latest" if "by" in asked else "dearest",
        "after": "0",
        "whose": [],
        "truths": [],
        "eligible": False,
        "side_key": "model",
        "baseline": "zz-heron",
        "candidate": "zz-finch",
        **{f"{side}_{end}": "2026-03-01" for side in ("baseline", "candidate") for end in ("from", "to")},
        "recent_from": 0,
        "key": "odd:ticket",
        "days": 1,
        "provider": [],
        "match": "",
        "placed": [""],
        "sellers": [""],
        "one_in": 2,
        "most_values": 100,
        "name": "odd:ticket" if query.name == "named_runs" else "",
        "spans": ["".join(Case("odd").ref("0/call"))],
        "merged": [],
        "into": [],
        "example": "",
        "unfixed": [],
        "evaluations": ["exact"],
        "groupings": [[], ["model", "day"]],
        "fixed_at": 1_773_000_000 * 10**9,
        "trace_id": Case("odd").ref("0/call").trace,
        **found_ids,
    }
    ran, general = on_server(query.tailored(bound)), on_server(query.sql, bound)
    # The general form has a further column for each key that was not asked for.
    columns = [name for row in ran[:1] for name in row if row[name] != [] or name != "by_labels"]
    ran, general = ([tuple(row[name] for name in columns) for row in rows] for rows in (ran, general))
    assert alike(general) == alike(ran)
    assert ran or "evaluation" in asked or query.name in ("scores", "unmatched_calls")
