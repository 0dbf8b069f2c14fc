"""What the first release's docs show still runs, apart from what the changelog's upgrade steps withdraw."""

import importlib
import re
import shlex
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

import toyworld
from tests.support.service import ENVIRONMENT
from tests.support.signoz import until
from truecount import Client, TruecountError
from truecount.client import Answer

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parent / "first_docs"

NAMES = {
    "truecount": "Decision Grading Source checkers decision flush grade grading outcome",
    "truecount.checkers": "Checker Result exact json_schema one_of pattern tolerance",
    "truecount.suite": "Action Environment Grader InfrastructureError Suite Tool ToolError Trajectory Turn",
    "truecount.answers": """Agreement Backup Breakdown Correction DecisionDetail Decisions Erasing Forgotten
        Headline Imported Quality Queries QueryText Rebuild Rows Spend Trace Verified""",
    "truecount.advice": "AuditSample Comparison Drift Gate Judges Routing Trials",
    "truecount.loop": "Candidate Candidates Loop Promotion Review Reviews SuiteHealth",
    "toyworld.bookings": "books_twice skips_confirmation sound suite",
}

# Together these filters select the first decision of first_docs/program.py.
PERIOD = {"from_": "30d", "to": date(2100, 1, 1), "tz": "Asia/Seoul", "wait": 60}
SCOPE = PERIOD | {
    "service": "helpdesk",
    "deployment": "",
    "model": "gpt-4o-mini",
    "decision_type": "triage",
    "difficulty": "easy",
    "run": "monday",
    "case": "double-charge",
    "trial": "1",
    "layer": "online",
    "agent_revision": "a1",
    "environment_revision": "e1",
    "simulator_revision": "s1",
    "labels": {"region": "eu"},
    "evaluation": "exact",
    "version": 1,
}
GRADES = SCOPE | {"grader": "exact"}
VERDICTS = GRADES | {"grader_revision": "1", "reason": ""}
FILTERS = VERDICTS | {"source": "math", "level": "outermost"}
SIDES = {"by": "model", "baseline": "simulated-small", "candidate": "simulated-large", "margin": 0.1}

# Each method of the client, with its keywords and the fields of its data. Its command has them as options.
QUESTIONS = {
    "headline": (
        FILTERS,
        """source decisions correct correct_rate correct_rate_ci interval_method spend_usd unpriced
        cost_per_correct_usd coverage""",
    ),
    "breakdown": (FILTERS | {"by": "hour,day,week,label.region"}, "by rows"),
    "correction": (FILTERS, "source naive true factor"),
    "agreement": (
        VERDICTS | {"a": "ai_judge", "b": "math", "level": "step"},
        "a b both only_a only_b neither",
    ),
    "spend": (
        GRADES | {"source": "human"},
        """calls failed_calls unpriced_calls input_tokens output_tokens spend_usd graded_usd grader_usd
        ungraded_usd""",
    ),
    "decisions": (FILTERS | {"verdict": "correct", "limit": 5, "level": "all"}, "rows next"),
    "quality": (
        GRADES,
        """skipped unknown_source unpriced unscored_grades last_call_only sampled_traces model_scores_zero
        models_score_alike unmatched_grades grader_errors overlapping_episodes shared_ids regraded
        voided_grades duplicate_grades""",
    ),
    "trials": (
        VERDICTS | {"source": "math", "k": 2},
        """cases trials passes crashes errors ungraded pass_at_k pass_hat_k standard_error pass_rate_ci always
        sometimes never""",
    ),
    "compare": (
        SIDES,
        """verdict reason samples_needed paired difference difference_ci p_value improved regressed slices
        cost_per_correct_difference_usd cost_per_correct_difference_ci boundaries baseline candidate""",
    ),
    "gate": (SIDES | {"budget": 1}, "outcome reason budget_usd comparison"),
    "routing": (FILTERS | {"baseline": "gpt-4o-mini", "margin": 0.1}, "rows table"),
    "judges": (SCOPE | {"grader": "gpt-4o-mini", "against": "math"}, "rows"),
    "audit_sample": (SCOPE | {"grader": "gpt-4o-mini", "against": "math", "size": 5, "seed": 1}, "rows"),
    "drift": (
        FILTERS | {"by": "model", "reference_from": "60d", "reference_to": "30d"},
        "drifted lateness rows",
    ),
    "candidates": (
        SCOPE | {"queue": "failure", "status": "dismissed", "limit": 5},
        "rows next decisions recent_from",
    ),
    "reviews": ({}, "rows"),
    "suite": (PERIOD, "rows"),
    "loop": (PERIOD, "rows"),
    "queries": ({}, "rows"),
}

# These need a server, a model or a log of their own, so only their options are looked for.
OPTIONS = {
    "serve": """host port data-dir otlp-http-port otlp-grpc-port config clickhouse-url database signoz
        sweep-seconds read-token write-token admin-token allow-unauthenticated allow-host keep-content
        keep-raw backup-dir max-backlog log-format signoz-ui""",
    "demo": "loop serve port",
    "signoz provision": "signoz-url api-key email password database budget channel wait",
    "run": "model sandbox user user-model",
    "import inspect": "url token format",
    "import harbor": "url token format",
}

DESCRIPTION = "service deployment model decision_type difficulty layer run case_id trial"
ATTRIBUTES = "attributes_string attributes_number attributes_bool resources_string scope_name received"
VIEWS = {
    "decisions_v1": f"""id time {DESCRIPTION} agent_revision environment_revision simulator_revision labels
        verdicts step_for has_steps_for cost_usd cost_origin calls failed_calls input_tokens output_tokens
        response_id trace_id span_id""",
    "grades_v1": """decision_id id graded_at carrier trace_id span_id source basis evaluation grader revision
        outcome label value error reason explanation stated_response_id stated_key stated_scope
        stated_cost_usd grader_cost_usd""",
    "calls_v1": """id started_at service model response_id trace_id span_id by_grader failed input_tokens
        output_tokens cost_usd cost_origin priced_as""",
    "episodes_v1": "decision_id call_ids",
    "status_v1": "settled_through waiting_since pulled_at config_sha256",
    "skipped_v1": "what why",
    "raw_spans_v1": f"""timestamp duration_nano trace_id span_id parent_span_id name kind status_code
        trace_state links grade_events {ATTRIBUTES}""",
    "raw_logs_v1": f"timestamp observed_timestamp trace_id span_id {ATTRIBUTES}",
    "span_content_v1": "timestamp trace_id span_id content status_message all_events",
    "log_content_v1": "timestamp observed_timestamp trace_id span_id content body",
}
TOOLS = """routing headline breakdown compare trials judges drift candidates suite loop spend quality
    decisions decision"""
PAGES = "/ /grid /compare /drift /judges /quality /candidates /suite /decisions /decision?id=ID /sql"


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=ENVIRONMENT | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_options(keywords):
    for name, value in keywords.items():
        if name == "labels":
            yield from (f"--label={key}={text}" for key, text in value.items())
        else:
            yield f"--{name.strip('_').replace('_', '-')}={value}"


@pytest.fixture(scope="module")
def client(service):
    summary = toyworld.send_run(service.url, seed=2, size=6)
    assert summary.grid["route_choice", "simulated-small"].spend_usd > 0
    assert isinstance(summary.warnings, list | tuple)
    python(EXAMPLES / "program.py", OTEL_EXPORTER_OTLP_ENDPOINT=service.url, OTEL_SERVICE_NAME="helpdesk")
    with Client(service.url, token=None, timeout=150) as client:
        data = client.headline(labels={"drivers": "simulated"}, wait=60).data
        assert (data["correct"], data["decisions"]) == (summary.math.correct, summary.math.decisions)
        assert data["cost_per_correct_usd"] == pytest.approx(float(summary.math.cost_per_correct_usd))
        yield client


@pytest.fixture
def shell(cli, client, tmp_path, monkeypatch):
    """Runs each line as the arguments of `truecount`, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def shell(lines):
        for line in lines.replace("\\\n", "").strip().splitlines():
            result = cli(*shlex.split(line))
            assert result.code == 0, (line, result.out, result.err)

    return shell


def test_the_names_can_be_imported():
    for module, names in NAMES.items():
        found = importlib.import_module(module)
        assert [name for name in names.split() if not hasattr(found, name)] == [], module


def test_the_program_is_counted(client):
    answer = client.headline(**FILTERS)
    assert isinstance(answer, Answer)
    assert (answer.data["decisions"], answer.data["correct"], answer.data["unpriced"]) == (1, 1, 0)
    receipt = "name version sha256 parameters rules_version config_sha256 prices_version settled_through"
    assert set(receipt.split()) <= set(answer.query)
    assert all({"code", "message", "count"} <= set(warning) for warning in answer.warnings)
    assert client.headline(source="reality", service="helpdesk").data["correct"] == 1


@pytest.mark.parametrize("method", QUESTIONS)
def test_a_question_is_answered_by_the_client_and_by_its_command(client, cli, method):
    keywords, fields = QUESTIONS[method]
    assert set(fields.split()) <= set(getattr(client, method)(**keywords).data)
    result = cli(method.removesuffix("_sample"), *as_options(keywords), "--token=", "--format=json")
    assert (result.code in (0, 3, 4, 5), '"data"' in result.out) == (True, True), result.err


def test_decisions_are_listed_and_opened(client, shell):
    grid = client.breakdown(by=["decision_type", "model"], difficulty=["medium", "hard"]).to_pandas()
    assert not grid.pivot(index="model", columns="decision_type", values="cost_per_correct_usd").empty
    first, *_ = client.decision_pages(verdict="incorrect", limit=10)
    row, cursor = first.data["rows"][0], first.data["next"]
    assert client.decisions(verdict="incorrect", cursor=cursor).data["rows"]
    assert {"calls", "grades"} <= set(client.decision(row["id"]).data)
    assert client.trace(row["trace_id"]).data["rows"]
    assert client.query("headline").data["sql"]
    with pytest.raises(TruecountError) as raised:
        client.decision("no-such-id")
    assert (raised.value.code, raised.value.status) == ("not_found", 404)
    sides = " ".join(as_options(SIDES))
    shell(f"""
        decisions {row["id"]}
        decisions --verdict incorrect --cursor {cursor} --format table
        decisions --verdict incorrect --all --format csv
        doctor
        queries headline
        gate {sides} --margin 0.5 --budget 1 --markdown gate.md --junit gate.xml
        routing --export routes.json
        --version
    """)


def test_candidates_are_reviewed(client, shell):
    page = client.candidates(decision_type="journey_time", limit=2).data
    a, b = (row["id"] for row in page["rows"])
    signed = {"reviewer": "kim", "note": "Seen."}
    example = client.candidate(a).data["examples"][0]["decision_id"]
    [draft] = client.promote(a, cases=1, example=example, dry_run=True, **signed).data["rows"]
    assert {"text", "lacked", "modes"} <= set(draft)
    factors = {"impact": 5, "likelihood": 1, "reproducibility": 1, "coverage_gap": 1, "cost": 1}
    client.review(a, "override", **factors, **signed)
    shell(f"""
        candidates {a}
        candidates --cursor {client.candidates(limit=1).data["next"]}
        promote {a} --into drafts --cases 1 --example {example} --dry-run
        override {a} {" ".join(as_options(factors))}
        dismiss {b} --reviewer kim --note Seen.
        reopen {b}
        merge {b} {a}
        fixed {a} --at 1h
    """)


def test_the_store_is_looked_after(client, shell, cli, service):
    Path("outcomes.csv").write_text("ticket,label\nTICKET-1042,correct\n")
    stated = {"source": "human", "evaluation": "review", "scope": "episode", "grader": "kim"}
    imported = client.import_grades(
        "outcomes.csv", columns={"key": "ticket"}, defaults=stated, dry_run=True, date_order="dmy"
    )
    assert {"accepted", "matched", "unmatched", "unmatched_examples", "dry_run"} <= set(imported.data)
    gone = client.forget(key="TICKET-1042", dry_run=True).data
    assert {"decisions", "calls", "spend_usd", "grades", "traces", "other_spans", "other_logs"} <= set(gone)
    assert {"running", "failing", "traces_done", "traces_total"} <= set(client.forget_progress().data)
    assert client.backup("weekly").data["raw_rows"]
    with pytest.raises(TruecountError, match="rows already"):
        client.restore("weekly")
    assert "rows already" in cli("restore", "weekly").err
    Path("saved.json").write_text('{"resourceSpans": []}')
    shell(f"""
        import grades outcomes.csv --dry-run --column key=ticket --tz UTC --date-order dmy \\
            {" ".join(as_options(stated))}
        send saved.json --url {service.url}
        forget --service helpdesk --dry-run
        forget --run monday --dry-run
        forget --trace {"1" * 32} --dry-run
        forget --label region=eu --dry-run
        forget --key TICKET-0 --yes
        backup nightly
        verify --from 30d --to 2100-01-01 --tz UTC
        rebuild --no-wait
    """)
    # The commands have called these two, which take too long to be called twice.
    assert all(map(callable, (client.verify, client.rebuild)))
    assert not client.verify_progress().data["running"]
    until(lambda: not client.rebuild_progress().data["running"])


def test_cases_are_run_and_exported(shell, client):
    case, shop = EXAMPLES / "refund.yaml", EXAMPLES / "shop.py"
    Path("cases").mkdir()
    Path("cases/refund.case.yaml").write_text(case.read_text())
    played = f"""run --layer interactive --agent {shop}:agent --suite {shop}:suite --trials 2 --seed 1 \\
        --concurrency 1 --timeout 60 --max-steps 9 --time-limit 99 --budget 1 --price 1,2 --run first \\
        --out runs --agent-revision a --environment-revision e"""
    shell(f"""
        schema
        run cases --suite {shop}:suite --offline
        {played} --offline
        {played} --resume
        export inspect --out task --suite {shop}:suite --interactive
        export harbor --out tasks --suite {shop}:suite
    """)
    assert Path("runs/first/run.json").exists()
    assert client.trials(run="first", wait=60).data["passes"] == 2
    options = f"""layer=regression suite={shop}:suite agent={shop}:agent trials=1 seed=1 timeout=60 budget=1
        run=second model= sandbox= url="""
    assert "1 passed" in python("-m", "pytest", "cases", *(f"--truecount-{it}" for it in options.split()))


def test_the_other_commands_keep_their_options(run):
    def offered(usage):
        return set(re.findall(r"--([a-z-]+)", usage))

    for command, options in OPTIONS.items():
        assert set(options.split()) <= offered(run(*command.split(), "--help").out), command
    options = "endpoint seed size timeout live model cap record replay max-tokens"
    assert set(options.split()) <= offered(python("-m", "toyworld", "--help"))
    assert {"customers", "seed", "endpoint"} <= offered(python("-m", "toyworld.bookings", "--help"))


def test_the_audits_run_and_the_views_keep_their_columns(client, cli):
    headline, *others = (EXAMPLES / "audits.sql").read_text().split(";")
    [(decisions, correct, *_)] = client.sql(headline, wait=60).data["rows"]
    counted = client.headline().data
    assert (decisions, correct) == (counted["decisions"], counted["correct"])
    for audit in others:
        assert cli("sql", "--format=json", "--", audit).data["rows"], audit
    for view, columns in VIEWS.items():
        data = client.sql(f"SELECT {', '.join(columns.split())} FROM {view} LIMIT 1").data
        assert (data["columns"], data["truncated"]) == (columns.split(), False)


def test_the_pages_and_the_tools_keep_their_names(service):
    for path in [*PAGES.split(), "/openapi.json", "/healthz", "/metrics"]:
        assert service.http.get(path).status_code == 200, path
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    reply = service.http.post("/mcp", json=listing, headers={"accept": "application/json, text/event-stream"})
    assert set(TOOLS.split()) <= {tool["name"] for tool in reply.json()["result"]["tools"]}
