"""What a stopped service has left on its disk, read by another process."""

import subprocess
import sys

DUMP = """
import sys
from chdb.session import Session
session = Session(sys.argv[1])
for table in session.query("SHOW TABLES FROM truecount", "TSV").data().split():
    if not table.startswith("arriving") and not table.endswith("_v1"):
        print(session.query(f"SELECT * FROM truecount.{table}", "TSV").bytes().decode(errors="replace"))
"""


def everything_stored(service):
    """Every row of every table, with the versions that a merge has yet to drop."""
    service.process.terminate()
    service.process.wait()
    command = [sys.executable, "-c", DUMP, service.folder / "data/clickhouse"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout
