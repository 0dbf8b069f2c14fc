"""Our SQL on the oldest server that we support. An old chdb stands in for it, and is not supported itself."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.queries.admin.test_backups import flipped
from tests.support.cases import PASS, decide
from tests.support.records import Case, send
from tests.support.service import ENVIRONMENT

OLD_CHDB = ["chdb==4.0.2", "pandas<3"]
# Between them these run each kind of statement. What differs only in Python need not run here again.
QUICK = [
    "tests/api/advice",
    "tests/api/answers/test_answers.py",
    "tests/api/answers/test_conversations.py",
    "tests/api/answers/test_spend.py",
    "tests/api/books",
    "tests/api/graders",
    "tests/api/loop/test_candidates.py",
    "tests/queries/admin",
    "tests/queries/pull/test_embedded.py",
    "tests/queries/rules/test_manual.py",
    "tests/system/libraries/test_captures.py",
]
SLOW = [
    "tests/api/books/test_explain.py::test_a_slice_is_named_and_opens_its_decisions",
    "tests/api/books/test_statements.py::test_an_erasure_takes_rows_and_names_and_a_backup_keeps_the_rest",
    "tests/api/books/test_statements.py::test_it_is_provisional_while_outcomes_usually_still_come",
    "tests/api/books/test_statements.py::test_new_prices_and_rules_are_told_apart_from_late_data",
    "tests/api/advice/test_compare.py::test_the_same_cases_are_paired",
    "tests/api/advice/test_compare.py::test_the_slice_that_moved_is_named",
    "tests/api/advice/test_compare.py::test_trials_that_die_early_count_in_full",
    "tests/api/advice/test_drift.py::test_each_kind_of_drift_is_found_where_it_is",
    "tests/api/advice/test_drift.py::test_late_outcomes_are_no_drift_until_they_are_overdue",
    "tests/api/advice/test_routing.py::test_each_verdict",
    "tests/api/advice/test_routing.py::test_the_same_cases_establish_it_sooner",
    "tests/api/answers/test_audits.py",
    "tests/api/answers/test_outcomes.py::test_a_ticket_in_three_traces_is_one_decision",
    "tests/api/answers/test_outcomes.py::test_a_teams_own_attributes_apply_to_history",
    "tests/api/answers/test_outcomes.py::test_quality_counts_each_fault_worst_first",
    "tests/api/graders/test_ready_made.py::test_a_later_event_fails_a_ticket_and_a_quiet_week_passes_it",
    "tests/api/graders/test_ready_made.py::test_a_run_that_did_not_finish_fails_until_its_end_comes",
    "tests/api/graders/test_ready_made.py::test_only_the_last_answer_must_be_json",
    "tests/api/graders/test_ready_made.py::test_tools_are_judged_run_by_run",
    "tests/queries/admin/test_price_list.py::test_a_dry_run_says_what_would_move",
    "tests/system/other_tools/test_comparison.py::test_a_cell_keeps_what_a_filtered_export_of_scores_lacks",
    "tests/system/test_docs.py::test_the_examples_of_cascades",
]


def output(*command, **options):
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-4000:]
    return result.stdout


@pytest.fixture(scope="module")
def oldest(tmp_path_factory):
    """The command that runs our Python with the old chdb ahead of the installed one."""
    folder = tmp_path_factory.mktemp("oldest")
    output(sys.executable, "-m", "pip", "install", "--no-compile", "--target", folder, *OLD_CHDB)
    path = os.pathsep.join(filter(None, [str(folder), ENVIRONMENT.get("PYTHONPATH")]))
    python = ["env", f"PYTHONPATH={path}", sys.executable]
    assert output(*python, "-m", "chdb", "SELECT version()", "TSV").startswith("25.8.")
    return python


@pytest.mark.heavy
def test_a_backup_of_the_newest_engine_restores_on_25_8(oldest, serve):
    new, case = serve(), Case("moved")
    for number in range(120):  # over 10 MiB, where a part keeps each column in a file of its own
        decide(case, f"r{number}", PASS, **{"gen_ai.input.messages": "x" * 100_000})
    send(new, case.records)
    assert new.data("headline")["correct"] == 120
    assert new.cli("backup", "moved").returncode == 0
    backups = new.folder / "data/backups"
    [content] = shutil.copytree(backups / "moved", backups / "bad").glob("data/*/raw_spans/*/trace_id.bin")
    content.write_bytes(flipped(content.read_bytes()))
    old = serve(flags=["--backup-dir", backups], python=oldest)
    assert "is damaged" in old.cli("restore", "bad").stderr
    assert old.cli("restore", "moved").returncode == 0, old.log
    assert old.data("headline")["correct"] == 120
    assert old.cli("verify").returncode == 0


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("marks", "tests"),
    [("not heavy and not slow", QUICK), ("slow and not heavy", SLOW)],
    ids=["quick", "slow"],
)
def test_the_engine_tests_pass_on_25_8(oldest, root, marks, tests):
    assert " passed" in output(*oldest, "-m", "pytest", "-q", "-m", marks, *tests, cwd=root)
