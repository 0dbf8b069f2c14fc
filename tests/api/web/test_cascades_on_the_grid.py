"""The grid does not wait for cascades, or fall with them."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import drawn
from tests.support.outcomes import answered
from tests.support.records import Case, send

pytestmark = pytest.mark.heavy

CHEAP = "<img src=x>"


@pytest.fixture(scope="module")
def grid(service):
    case = Case("grid")
    answered(case, [1] * 6 + [0] * 4, cased=True, model=CHEAP)
    answered(case, [1] * 9 + [0], cased=True, model="dear", cost=10.0)
    send(service, case.records)
    service.get("spend")
    return f"{service.url}/grid"


def test_cascades_are_added_when_they_come(grid, page):
    held = []
    page.route("**/api/v1/cascades*", lambda route: held.append(route))
    with page.expect_request("**/api/v1/cascades*"):
        drawn(page, grid, whole=False)
    expect(page.locator(".point")).to_have_count(2)
    expect(page.get_by_role("status")).to_contain_text("cascades")
    page.get_by_label("Margin").fill("0.2")
    held[0].continue_()
    expect(page.locator(".point")).to_have_count(3)
    expect(page.locator(".cascades li")).to_contain_text(f"{CHEAP} → dear")
    expect(page.locator(".warnings")).to_contain_text("needs the checker at run time")
    expect(page.get_by_role("status")).to_have_count(0)
    expect(page.get_by_label("Margin")).to_have_value("0.2")


def test_a_refusal_leaves_the_grid_and_the_field_that_caused_it(grid, page):
    drawn(page, f"{grid}?false_pass_rate=5")
    expect(page.locator(".warnings")).to_contain_text("Cascades are not shown")
    expect(page.get_by_label("False-pass rate")).to_have_value("5")
    expect(page.locator(".heat")).to_have_count(2)
    expect(page.locator(".failure")).to_have_count(0)


def test_savings_are_on_a_card_of_their_own_and_to_the_cent(grid, page):
    drawn(page, f"{grid}?baseline=dear&margin=0.5")
    amounts = page.locator(".card", has_text="would save").locator(".figure")
    expect(amounts).to_have_text([re.compile(r"^\$[\d,]+\.\d\d$")] * 2)
