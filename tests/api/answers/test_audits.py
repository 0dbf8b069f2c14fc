"""SQL audits and verification, on both engines."""

import json
import re

import pytest

from tests.oracle.traffic import CONFIG, scenarios
from tests.support.cases import FAIL, PASS, decide, problem
from tests.support.paths import ROOT
from tests.support.records import Case, send
from truecount_queries.reports.audit.guard import CONTENT_VIEWS, VIEWS, is_pure

pytestmark = pytest.mark.slow

DOCS = ROOT / "docs"
EXAMPLES = [
    sql
    for sql in re.findall(r"```sql\n(.*?)```", (DOCS / "guides/audits.md").read_text(), re.S)
    if "signoz_" not in sql
]


@pytest.fixture(scope="module")
def traffic():
    case = Case("audit")
    decide(case, "right", PASS, FAIL | {"source": "reality"}, PASS | {"source": "ai_judge"}, at=0)
    decide(case, "wrong", FAIL, PASS | {"source": "ai_judge"}, at=3 * 86_400, cost=2.0)
    return case.records * 2 + [record for scenario in scenarios(5, 60) for record in scenario.records]


@pytest.fixture(scope="module")
def on_server(shared_serve, clickhouse, traffic):
    service = shared_serve(CONFIG.toml, CONFIG.files, ["--clickhouse-url", clickhouse.url])
    send(service, traffic)
    return service


@pytest.fixture(scope="module")
def embedded(shared_serve, traffic):
    service = shared_serve(CONFIG.toml, CONFIG.files)
    send(service, traffic)
    return service


@pytest.fixture(params=["embedded", "on_server"])
def service(request):
    return request.getfixturevalue(request.param)


def audit(service, sql):
    return service.http.post("/api/v1/sql?wait=60", json={"sql": sql})


def rows(service, sql):
    response = audit(service, sql)
    assert response.status_code == 200, response.text
    return response.json()["data"]["rows"]


def test_joins_ctes_and_windows(service):
    sql = """
        WITH mine AS (SELECT * FROM decisions_v1 WHERE service = 'audit'),
            ids AS (SELECT id FROM mine)  -- ; file('x')
        SELECT m.response_id, count() AS grades,
            sum(any(m.cost_usd)) OVER (ORDER BY m.response_id) AS so_far, 'url(;'
        FROM mine AS m JOIN grades_v1 AS g ON g.decision_id = m.id
        WHERE m.id IN ids AND m.layer IN ('online') AND g.source NOT IN ('human', 'unknown')
        GROUP BY m.response_id ORDER BY 1;
    """
    assert rows(service, sql) == [["audit:right", 3, 1, "url(;"], ["audit:wrong", 2, 3, "url(;"]]
    assert rows(
        service, "SELECT count() FROM raw_spans_v1 WHERE resources_string['service.name'] = 'audit'"
    ) == [[4]]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT s, sum(n) FROM totals_v1 ARRAY JOIN graded_by AS s GROUP BY s",
        "SELECT x FROM decisions_v1 LEFT ARRAY JOIN mapKeys(labels) AS x",
        "SELECT quantile(0.5)(cost_usd), uniqExactIf(model, calls > 1), toStartOfDay(min(time))"
        " FROM decisions_v1",
        "SELECT CASE WHEN calls > 1 THEN 'a' ELSE 'b' END, calls::Float64, CAST(calls AS Nullable(String))"
        " FROM decisions_v1",
        "SELECT id FROM decisions_v1 WHERE time < now() + INTERVAL 9 YEAR AND model LIKE 'z%'"
        " LIMIT 1 BY model",
        "SELECT id FROM decisions_v1 WHERE id IN (SELECT decision_id FROM grades_v1) UNION ALL SELECT 'x'",
        "SELECT lagInFrame(cost_usd) OVER w, row_number() OVER w FROM decisions_v1"
        " WINDOW w AS (ORDER BY time)",
        "SELECT * EXCEPT (labels), arrayMap(s -> upper(s), step_for), (1, 2).1 FROM decisions_v1"
        " WHERE calls BETWEEN 1 AND 2",
        "SELECT 1 WHERE EXISTS (SELECT 1 FROM calls_v1) AND 1 IN [1, 2] AND (1, 2) IN ((1, 2))",
        *EXAMPLES,
    ],
)
def test_ordinary_sql_runs(embedded, sql):
    assert rows(embedded, sql)


def test_every_view_is_documented_with_its_columns(embedded):
    sections = dict(
        re.findall(r"^### `(\w+)`\n(.*?)(?=^##|\Z)", (DOCS / "reference/views.md").read_text(), re.S | re.M)
    )
    assert sections.keys() == VIEWS | CONTENT_VIEWS
    for view, text in sections.items():
        columns = audit(embedded, f"SELECT * FROM {view}").json()["data"]["columns"]
        if view not in ("counted_v1", "current_v1"):  # their columns are not promised
            assert [column for column in columns if f"`{column}`" not in text] == [], view
            rows(embedded, f"SELECT {', '.join(columns)} FROM {view} AS e")


def test_the_example_of_totals_is_the_breakdown(embedded):
    [sql] = re.findall(r"```sql\n(.*?)```", (DOCS / "reference/views.md").read_text(), re.S)
    assert sorted(rows(embedded, sql)) == [
        [row["model"] or "", row["decisions"], row["correct"], pytest.approx(row["cost_per_correct_usd"])]
        for row in embedded.data("breakdown", by="model")["rows"]
        if row["decisions"]  # a model may have only crashed runs
    ]


def test_the_ready_headline_is_null_where_nothing_is_correct(embedded):
    wrong = EXAMPLES[0] + " AND response_id = 'audit:wrong'"
    assert rows(embedded, wrong) == [[1, 0, 2, None]]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT file('{path}')",
        "SELECT `fi\\x6ce`('{path}')",
        'SELECT "file" /* */ ($$ {path}$$)',
        "SELECT 1 /* /* */ ' */, file('{path}') -- '",
        "SELECT * APPLY file FROM (SELECT '{path}')",
        "SELECT arrayMap(file, ['{path}'])",
        "SELECT * FROM file('{path}', LineAsString)",
        "SELECT * FROM '{path}'",
        "SELECT * FROM `{path}`",
        "SELECT 1 FROM decisions_v1 ARRAY JOIN [file('{path}')] AS x",
        "SELECT 'x' IN file('{path}', LineAsString)",
        "SELECT * FROM url('{url}/healthz', LineAsString)",
        "SELECT * FROM numbers(3)",
        "SELECT * FROM merge('^raw')",
        "SELECT * FROM view(SELECT 1)",
        "SELECT * FROM system.tables",
        "SELECT * FROM information_schema.tables",
        "SELECT * FROM decisions_v1, `system`.one",
        "SELECT (SELECT count() FROM system.one)",
        "SELECT 0 IN system.one",
        "SELECT 0 IN ((system.one AS x))",
        "SELECT 0 GLOBAL NOT IN (system.one)",
        "SELECT nullIn(0, system.one)",
        "SELECT in(0, system.one)",
        "WITH system.one AS t SELECT 0 IN t",
        "WITH `system.one` AS (SELECT 1) SELECT 0 IN system.one",
        "SELECT * FROM raw_spans",
        "SELECT * FROM truecount.raw_spans",
        "SELECT * FROM (WITH raw_spans AS (SELECT 1) SELECT 1) AS a, raw_spans",
        "SELECT getSetting('readonly')",
        "SELECT hasColumnInTable('system', 'one', 'dummy')",
        "SELECT sleep(3)",
        "SELECT 1 SETTINGS max_execution_time = 0",
        "SELECT * FROM (SELECT 1 SETTINGS readonly = 0)",
        "SELECT 1 FORMAT CSV",
        "SELECT 1 INTO OUTFILE '{path}.out'",
        "SELECT 1; SELECT 2",
        "DROP TABLE decisions",
        "SELECT * FROM decisions",
        "SELECT * FROM records",
        "SELECT 1 AS decisions FROM decisions",
        "SELECT 0 IN decisions, 1 AS decisions",
        "SELECT * FROM (WITH decisions AS (SELECT 1) SELECT 1) AS a, decisions",
        "SELECT (WITH decisions AS (SELECT 1) SELECT 1), 0 IN decisions",
        "SELECT (WITH t AS (SELECT 1) SELECT 1), (WITH decisions AS t SELECT 0 IN t)",
        "SELECT (WITH t AS (SELECT 1) SELECT 1), decisions AS t, 0 IN t",
        "INSERT INTO inbox (seq) SELECT 1",
        "SET readonly = 0",
        "SHOW TABLES",
        "EXPLAIN SELECT 1",
        "SELECT " + "1 + " * 20_000 + "1",
    ],
    ids=lambda sql: sql[:60],
)
def test_nothing_else_gets_through(service, sql, tmp_path):
    (tmp_path / "private.csv").write_text("private")
    response = audit(service, sql.format(path=tmp_path / "private.csv", url=service.url))
    assert problem(response) == (422, "sql_refused"), response.text
    assert [path.name for path in tmp_path.iterdir()] == ["private.csv"]


def test_no_table_function_passes_for_pure(clickhouse):
    names = [
        name for (name,) in clickhouse.client.query("SELECT name FROM system.table_functions").result_rows
    ]
    assert "url" in names
    assert [name for name in names if is_pure(name)] == []


def test_mistakes_and_limits_are_explained(service):
    assert "nothing" in audit(service, "SELECT nothing_here FROM decisions_v1").json()["detail"]
    assert problem(audit(service, "SELEC 1")) == (422, "sql_failed")
    assert problem(audit(service, "SELECT " + "(" * 5000 + "1" + ")" * 5000))[0] == 422
    greedy = "SELECT groupArray(range(1000000)) FROM (SELECT arrayJoin(range(1000)))"
    assert problem(audit(service, greedy)) == (422, "sql_over_limit")
    data = audit(service, "SELECT arrayJoin(range(20000)) AS n").json()["data"]
    assert (len(data["rows"]), data["truncated"]) == (10_000, True)


def test_both_engines_answer_alike(embedded, on_server):
    for route in ("breakdown", "spend", "decisions", "decisions/audit:right"):
        assert embedded.data(route) == on_server.data(route)
    ours, theirs = (  # a cure names the service's own files
        {check: finding | {"cure": ""} for check, finding in its.data("quality").items()}
        for its in (embedded, on_server)
    )
    assert ours == theirs


def test_verify_names_what_was_tampered_with(on_server, clickhouse):
    def verify(*flags):
        done = on_server.cli("verify", "--format", "json", *flags)
        return done.returncode, json.loads(done.stdout)["data"]

    def tamper(change, where):
        clickhouse.client.command(
            f"ALTER TABLE truecount.decisions {change} WHERE {where}", settings={"mutations_sync": 1}
        )

    code, data = verify()
    assert (code, data["sound"], data["differences"]) == (0, True, [])
    assert data["decisions"] == len(on_server.data("decisions", layer="all", level="all", limit=1000)["rows"])

    wrong, right = (on_server.data(f"decisions/audit:{name}")["id"] for name in ("wrong", "right"))
    tamper("UPDATE failed_by = 0", f"id = '{wrong}' AND kind = 'decision'")
    tamper("DELETE", f"id = '{right}' AND kind = 'decision'")
    code, data = verify()
    assert code == 1
    assert [(row["response_id"], row["settled"] is None) for row in data["differences"]] == [
        ("audit:right", True),
        ("audit:wrong", False),
    ]
    assert [row["id"] for row in verify("--from", "2026-03-04")[1]["differences"]] == [wrong]

    assert on_server.cli("rebuild").returncode == 0
    tamper("UPDATE spend_usd = 0", "kind = 'decision' AND service = 'audit'")
    code, data = verify()
    assert (code, data["differing"], data["differing_rollups"]) == (1, 2, 0)
