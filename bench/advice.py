"""Each route that weighs evidence, and each page, beside the grid."""

import shutil
from collections.abc import Iterator
from urllib.parse import urlencode

from bench import measure
from bench.measure import Result
from tests.browser import chromium, drawn
from tests.service import Service

MODELS = {"baseline": "model-1", "candidate": "model-2"}
LAST_WEEK = {"from": "2026-10-14T09:30:00Z", "to": "2026-10-21T09:30:00Z"}
RUNS = {"by": "run", "baseline": "run-0", "candidate": "run-1"}
EVERY_CASE = ", which reads every case"
ROUTES = {
    "`/compare`": ("compare", MODELS),
    "`/gate`": ("gate", MODELS),
    "`/routing`": ("routing", {}),
    "`/judges`": ("judges", {}),
    "`/drift`": ("drift", LAST_WEEK),
    "`/quality`": ("quality", {}),
    f"`/trials`{EVERY_CASE}": ("trials", {"layer": "regression"}),
    "`/compare` of two runs that each last the month": ("compare", RUNS),
    f"`/judges/sample`{EVERY_CASE}": ("judges/sample", {}),
}


def run(service: Service, where: str, grid: float, response_id: str) -> Iterator[Result]:
    for work, (route, filters) in ROUTES.items():
        taken = measure.median_milliseconds(
            lambda route=route, filters=filters: service.get(route, **filters), 3
        )
        yield Result(f"{work} {where}", taken, "the grid", grid)
    if not shutil.which("chromium"):
        return
    pages = {"": {}, "grid": {}, "compare": MODELS, "drift": LAST_WEEK, "judges": {}, "quality": {}}
    pages |= {"decisions": {}, "decision": {"id": response_id}, "sql": {}}
    with chromium() as browser:
        page = browser.new_page()
        for path, filters in pages.items():
            url = f"{service.url}/{path}?{urlencode(filters)}"
            taken = measure.median_milliseconds(lambda url=url: drawn(page, url), 3)
            yield Result(f"The page `/{path}` {where}", taken, "the grid", grid)
