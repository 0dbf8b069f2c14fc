"""Our SQL on the oldest server that we support. An old chdb stands in for it, and is not supported itself."""

import shutil

import pytest

from tests.queries.admin.test_backups import flipped
from tests.support.cases import PASS, decide
from tests.support.records import Case, send
from tests.system.install.conftest import Environment

# Between them these run each kind of statement. All the tests would take CI half an hour more.
QUICK = [
    "tests/api/advice",
    "tests/api/answers",
    "tests/api/graders",
    "tests/api/loop/test_candidates.py",
    "tests/api/loop/test_health.py",
    "tests/queries/admin",
    "tests/queries/pull/test_embedded.py",
    "tests/queries/rules/test_manual.py",
    "tests/queries/rules/test_property.py",
    "tests/system/libraries/test_captures.py",
]
SLOW = [
    "tests/api/advice/test_compare.py",
    "tests/api/advice/test_drift.py",
    "tests/api/advice/test_routing.py",
    "tests/api/answers/test_audits.py",
    "tests/api/answers/test_outcomes.py",
    "tests/api/graders/test_ready_made.py",
    "tests/queries/admin/test_price_list.py::test_a_dry_run_says_what_would_move",
    "tests/system/test_docs.py::test_the_examples_of_cascades",
]


@pytest.fixture(scope="module")
def oldest(tmp_path_factory, root, dependencies):
    environment = Environment(tmp_path_factory.mktemp("oldest"))
    others = [dependency for dependency in dependencies if not dependency.startswith("chdb")]
    environment.install(
        *others, "chdb==4.0.2", "pandas<3", "pytest", "pytest-xdist", "openapi-spec-validator"
    )
    environment.install("--no-deps", root, root / "sdk")
    assert environment.output("python", "-m", "chdb", "SELECT version()", "TSV").startswith("25.8.")
    return environment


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
    old = serve(flags=["--backup-dir", backups], python=[oldest.folder / "venv/bin/python"])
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
    assert " passed" in oldest.output(
        "pytest", "-n2", "--dist", "loadfile", "-q", "-m", marks, *tests, cwd=root
    )
