"""Our own chart of the cost per correct decision, in a real browser, hides no spend."""

import pytest

from tests.support.browser import chromium, drawn
from tests.support.records import Case, send

pytestmark = pytest.mark.heavy


def hourly(name, verdicts):
    case = Case(name)
    for hour, verdict in enumerate(verdicts):
        grade = {"evaluation": "exact", "source": "math", "label": "pass" if verdict == "p" else "fail"}
        case.span(f"t{hour}/call", at=3600 * hour, op="chat", cost=0.05, **grade)
    return case.records


def test_hours_with_nothing_correct_count_in_a_point(service):
    send(service, hourly("thirds", "ffpffp") + hourly("failing", "pfpfff") + hourly("wrong", "ff"))
    service.get("spend")
    with chromium() as browser:
        page = browser.new_page()

        def points(name):
            chart = drawn(page, f"{service.url}/?service={name}").get_by_label("Cost per correct decision")
            chart.wait_for()
            return chart.get_by_role("button").evaluate_all("points => points.map(point => point.ariaLabel)")

        assert points("thirds") == [
            "2026-03-02 12:00 to 2026-03-02 14:00: $0.150",
            "2026-03-02 15:00 to 2026-03-02 17:00: $0.150",
        ]
        assert points("failing") == [
            "2026-03-02 12:00: $0.0500",
            "2026-03-02 13:00 to 2026-03-02 17:00: $0.2500",
        ]
        assert "both correct and priced" in drawn(page, f"{service.url}/?service=wrong").inner_text("main")
