"""The engine tests again, on the oldest ClickHouse that we support. It runs only embedded."""

import pytest

ENGINE_TESTS = [
    "tests/advice",
    "tests/api/test_answers.py",
    "tests/api/test_audits.py",
    "tests/api/test_gradebook.py",
    "tests/api/test_outcomes.py",
    "tests/durability/test_lost_writes.py",
    "tests/libraries/test_captures.py",
    "tests/loop/test_candidates.py",
    "tests/loop/test_health.py",
    "tests/loop/test_promotion.py",
    "tests/pull/test_embedded.py",
    "tests/rules",
    "tests/upkeep",
]


@pytest.mark.heavy
def test_the_engine_tests_pass_on_25_8(environment, root):
    environment.install(root, "chdb==4.0.2", "pandas<3", "pytest", "pytest-xdist", "openapi-spec-validator")
    assert environment.output("python", "-m", "chdb", "SELECT version()", "TSV").startswith("25.8.")
    report = environment.output(
        "pytest", "-n2", "--dist", "loadfile", "-q", "-m", "not heavy", *ENGINE_TESTS, cwd=root
    )
    assert " passed" in report
