"""The command `tool` of an exported Harbor task. It prints a recorded result, and logs the call."""

import json
import os
import sys
from pathlib import Path

from .recordings import Recordings  # type: ignore[import-not-found]

given = json.loads(Path(__file__).with_name("given.json").read_bytes())
log = Path(os.environ.get("APP_DIR", "/app")) / "actions.jsonl"
recordings = Recordings(given["recordings"], given["read_only"])
for line in log.read_text().splitlines() if log.exists() else ():
    earlier = json.loads(line)
    recordings.take(earlier["tool"], earlier["arguments"])
try:
    tool, arguments = sys.argv[1], dict(json.loads(sys.argv[2] if len(sys.argv) > 2 else "{}"))
except (IndexError, ValueError, TypeError):
    sys.exit("Usage: tool NAME 'ARGUMENTS AS JSON'")
found = recordings.take(tool, arguments)
error = found.get("error") if found else "Nothing is recorded for this call."
with log.open("a") as file:
    print(
        json.dumps({"tool": tool, "arguments": arguments, "error": error, "diverged": not found}), file=file
    )
if error:
    sys.exit(f"Error: {error}")
print(json.dumps(found["result"]))
