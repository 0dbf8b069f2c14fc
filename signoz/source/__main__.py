import json
from pathlib import Path

from signoz.source.alerts import ALERTS
from signoz.source.dashboards import DASHBOARDS

for folder, documents in (("dashboards", {board["name"]: board for board in DASHBOARDS}), ("alerts", ALERTS)):
    for name, document in documents.items():
        (Path(__file__).parents[1] / folder / f"{name}.json").write_text(
            json.dumps(document, indent=2) + "\n"
        )
