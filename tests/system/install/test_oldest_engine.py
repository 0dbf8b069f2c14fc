"""Our SQL on the oldest server that we support. An old chdb stands in for it, and is not supported itself."""

import shutil

import pytest

from tests.queries.admin.test_backups import flipped
from tests.support.cases import PASS, decide
from tests.support.records import Case, send
from tests.system.install.conftest import Environment

ENGINE_TESTS = [
    "tests/api/advice",
    "tests/api/answers/test_answers.py",
    "tests/api/answers/test_audits.py",
    "tests/api/answers/test_gradebook.py",
    "tests/api/answers/test_outcomes.py",
    "tests/system/libraries/test_captures.py",
    "tests/api/loop/test_candidates.py",
    "tests/api/loop/test_health.py",
    "tests/api/loop/test_promotion.py",
    "tests/queries/pull/test_embedded.py",
    "tests/queries/rules",
    "tests/queries/admin",
    "--ignore=tests/queries/rules/test_any_order.py",  # it uses no engine
    # That chdb leaves dropped tables on the disk.
    "--ignore=tests/queries/admin/test_dropped_tables.py",
    "--ignore=tests/queries/admin/test_leftovers.py",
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
def test_the_engine_tests_pass_on_25_8(oldest, root):
    report = oldest.output(
        "pytest", "-n2", "--dist", "loadfile", "-q", "-m", "not heavy", *ENGINE_TESTS, cwd=root
    )
    assert " passed" in report
