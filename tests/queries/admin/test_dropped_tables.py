"""In a process of its own, since a client that still held a dropped table's parts would crash it."""

import subprocess
import sys

import pytest

DROP_WHAT_AN_IDLE_CLIENT_READ = """
import sys, time
from pathlib import Path
from truecount_queries.clickhouse.engine import Engine
folder = Path(sys.argv[1])
engine = Engine.in_folder(folder, "store")
other = engine.beside("other")
engine.run("CREATE TABLE t ENGINE = MergeTree ORDER BY () AS SELECT 1 AS n")
other.rows("SELECT n FROM store.t")
engine.run("DROP TABLE t")
while any(folder.glob("clickhouse/store/*/*/all_*")):
    time.sleep(0.1)
engine.rows("SELECT toString(number) FROM numbers(100000)")  # writes over the memory that was freed
print(other.rows("SELECT 2 AS n"))
other.close()
engine.close()
"""


@pytest.mark.slow
def test_a_dropped_table_leaves_the_disk_and_its_readers_go_on(tmp_path):
    command = [sys.executable, "-c", DROP_WHAT_AN_IDLE_CLIENT_READ, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (0, "[{'n': 2}]\n"), result.stderr
