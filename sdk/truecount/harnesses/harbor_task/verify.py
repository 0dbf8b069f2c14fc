"""The verifier of an exported Harbor task."""

import json
import os
from pathlib import Path

from expectations import faults  # type: ignore[import-not-found]

app, logs = (
    Path(os.environ.get("APP_DIR", "/app")),
    Path(os.environ.get("VERIFIER_LOGS_DIR", "/logs/verifier")),
)
expected = json.loads(Path(__file__).with_name("expected.json").read_bytes())
try:
    answer = (app / "answer.txt").read_text("utf-8", errors="replace")
    log = (app / "actions.jsonl").read_text() if (app / "actions.jsonl").exists() else ""
    actions = [json.loads(line) for line in log.splitlines()]
    found = [("divergence", action["tool"]) for action in actions if action["diverged"]]
    found += faults(expected, {"answer": answer.strip(), "actions": actions})
except (OSError, ValueError, LookupError, TypeError) as error:
    found = [("no_answer", str(error))]
for kind, detail in found:
    print(f"{kind}: {detail!a}")
logs.mkdir(parents=True, exist_ok=True)
(logs / "reward.json").write_text(json.dumps({"reward": int(not found)}))
