"""The committed dashboards and alert rules, fitted to one installation."""

import json
import math
import re
from pathlib import Path
from typing import Any

from truecount.errors import TruecountError

Json = dict[str, Any]

CHANNEL = "truecount"
BUDGET_RULE = "Truecount: cost per correct over budget"
BUDGET_USD = 0.05

_HERE = Path(__file__).parent
# A wheel holds the files beside this module, and a checkout at its top.
_FOLDER = _HERE if (_HERE / "dashboards").is_dir() else _HERE.parents[3] / "signoz"


def dashboards(database: str) -> list[Json]:
    return _read("dashboards", database)


def rules(database: str, channel: str, budget_usd: float) -> list[Json]:
    if not 0 < budget_usd < math.inf:
        raise TruecountError("invalid_argument", f"The budget must be US dollars above 0, not {budget_usd}.")
    found = _read("alerts", database)
    for rule in found:
        [threshold] = rule["condition"]["thresholds"]["spec"]
        threshold["channels"] = [channel]
        if rule["alert"] == BUDGET_RULE:
            threshold["target"] = budget_usd
    return found


def _read(folder: str, database: str) -> list[Json]:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", database):
        message = f"The database name {database!r} may hold only letters, digits and underscores."
        raise TruecountError("invalid_argument", message)
    texts = [path.read_text(encoding="utf-8") for path in sorted((_FOLDER / folder).glob("*.json"))]
    return [json.loads(text.replace("FROM truecount.", f"FROM {database}.")) for text in texts]
