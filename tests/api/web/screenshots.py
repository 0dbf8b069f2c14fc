"""`python -m tests.api.web.screenshots FOLDER` takes one of each page, from simulated months."""

import random
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.browser import chromium, drawn
from tests.support.cases import FAIL, PASS
from tests.support.records import SECOND, Case, send
from tests.support.service import Service
from toyworld.demos import books

DAY = 86_400
# A price, a share of the traffic, and the skill at each type of decision.
MODELS = {
    "simulated-large": (0.012, 10, (0.95, 0.92, 0.9)),
    "simulated-medium": (0.003, 4, (0.94, 0.9, 0.72)),
    "simulated-small": (0.0005, 5, (0.95, 0.74, 0.45)),
    "simulated-tiny": (0.0001, 1, (0.8, 0.5, 0.2)),
}
TYPES = ("triage", "refund", "rebooking")
PAGES = {
    "overview": "",
    "grid": "grid",
    "compare": "compare?baseline=simulated-large&candidate=simulated-medium",
    "drift": "drift",
    "judges": "judges",
    "quality": "quality",
    "decisions": "decisions",
    "decision": "decision?id=support:5",
    "sql": "sql",
}
BOOKS = {
    "statements": "statements",
    "statement": "statement?name=2026-10",
    "explain": "explain?baseline=2026-10&candidate=2026-11&source=reality",
}


def month():
    case, draw = Case("support", time.time_ns() - 30 * DAY * SECOND), random.Random(2)
    for number in range(9000):
        at, kind = number * 30 * DAY / 9000, draw.randrange(3)
        [model] = draw.choices(list(MODELS), [share for _, share, _ in MODELS.values()])
        price, _, skills = MODELS[model]
        right = draw.random() < skills[kind] - 0.2 * (kind == 2 and at > 25 * DAY)
        root = case.span(f"{number}/handle ticket", at=at, op="invoke_agent", decision_type=TYPES[kind]).name
        usage = {"cost": round(price * (1 + kind) * draw.uniform(0.5, 1.5), 7), "input": 900, "output": 80}
        case.span(f"{number}/chat", root, at=at, op="chat", id=str(number), model=model, **usage)
        if number % 20 != 1:
            case.event(root, at=at + 1, **PASS if right else FAIL)
        if number % 5 in (0, 1):
            passes = draw.random() < (0.93 if right else 0.4)
            judge = {"source": "ai_judge", "grader_id": "simulated-judge", "grader_cost": 0.0003}
            case.event(root, at=at + 2, **(PASS if passes else FAIL) | judge)
        if number % 5 == 0 and (known := at + draw.uniform(0.2, 2) * DAY) < 30 * DAY:
            resolved = PASS if draw.random() < (0.9 if right else 0.3) else FAIL
            case.log(root, at=known, **resolved | {"source": "reality", "evaluation": "ticket.resolved"})
    return case.records


def take(folder, browser, service, pages):
    for look, options in {
        "": {"viewport": {"width": 1240, "height": 600}},
        "-dark": {"viewport": {"width": 390, "height": 600}, "color_scheme": "dark"},
    }.items():
        page = browser.new_page(**options)
        for name, path in pages.items():
            drawn(page, f"{service.url}/{path}").screenshot(path=folder / f"{name}{look}.png", full_page=True)


def of_the_month(folder, browser):
    with TemporaryDirectory() as scratch, closing(Service(Path(scratch))) as service:
        send(service, month())
        service.get("spend")
        take(folder, browser, service, PAGES)


def of_the_books(folder, browser):
    with TemporaryDirectory() as scratch, closing(Service(Path(scratch))) as service:
        books.show(service.url)
        take(folder, browser, service, BOOKS)
        # The README's picture ends with the bridge.
        page = browser.new_page(viewport={"width": 1240, "height": 600})
        drawn(page, f"{service.url}/{BOOKS['statement']}").wait_for_selector(".point")
        bridge = page.locator(".card", has_text="What has changed").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1240, "height": bridge["y"] + bridge["height"] + 12}
        page.screenshot(path=folder / "books.png", full_page=True, clip=clip)


def main(folder):
    with chromium() as browser:
        of_the_month(folder, browser)
        of_the_books(folder, browser)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
