"""The pages of spend and runs, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.answers.spending import desk
from tests.api.web.test_figures import CHARTS_DRAWN, RECEIPTS, filters_in, is_shown
from tests.support.browser import PHONE, drawn, misfits
from tests.support.records import send

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def ungraded(shared_serve):
    service = shared_serve()
    send(service, desk(graded=False).records)
    service.get("spend")
    return service


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve()
    send(service, desk().records)
    service.get("spend")
    return service


def test_with_no_grades_the_overview_is_the_spend_and_says_what_to_do(ungraded, page):
    page.set_viewport_size(PHONE)
    text = drawn(page, ungraded.url).inner_text("main")
    assert text.startswith("Where the money goes")
    assert f"truecount init --url {ungraded.url}" in text
    assert not re.search(r"undefined|NaN|\[object|\bnull\b|\bfalse\b|Counting", text)
    assert page.locator(".big").inner_text() == "$127.00+"
    by_model = page.locator(".card", has_text="By model")
    expect(by_model.locator("tr", has_text="zz-unlisted").locator("td").last).to_have_text("unknown")
    expect(page.locator(".card", has_text="By customer").locator("tr", has_text="acme")).to_contain_text(
        "$31.00"
    )
    assert misfits(page) == []

    with page.expect_navigation():
        page.locator("tr", has_text="looped").get_by_role("link").first.click()
    assert drawn(page).locator(".big").inner_text() == "$64.00"
    assert page.locator("tbody tr").count() == page.locator(".tree .badge").count() == 8
    assert misfits(page) == []


@pytest.mark.parametrize(
    "address", ["", "?by=label.customer&agent=triage&agent=&from=2026-03-02T12:30:00Z&tz=Asia/Tokyo"]
)
def test_each_link_lists_exactly_the_runs_behind_its_figure(service, page, address):
    drawn(page, f"{service.url}/spend{address}").evaluate(CHARTS_DRAWN)
    assert page.locator(".failure, .fault, .unapplied, .step").all_inner_texts() == []
    assert page.locator(".point").count()
    figures = [(text, links[0][0]) for text, _, links in page.evaluate(RECEIPTS) if links]
    lists = {href: service.data("runs", **filters_in(href)) for href in {href for _, href in figures}}
    assert len(lists) > 15
    for text, href in figures:
        rows = lists[href]["rows"]
        if usd := re.match(r"\$([\d,.]+)", text):
            assert is_shown(
                usd[1], sum(row["spend_usd"] for row in rows) + lists[href]["outside_runs_usd"]
            ), href
        if hits := re.search(r"(\d+) of \d+ calls", text):
            assert sum(row["cache_hits"] for row in rows) == int(hits[1])
        assert ("unknown" in text or "+" in text) <= bool(lists[href]["unpriced_calls"]), (text, href)


def test_a_figures_list_says_the_same_and_shows_each_runs_part(service, page):
    by_model = drawn(page, f"{service.url}/spend").locator(".card", has_text="By model")
    by_model.locator("tr", has_text="zz-large").get_by_role("button", name="$50.25").click()
    with page.expect_navigation():
        page.get_by_text("See the runs behind this number").click()
    assert drawn(page).locator(".total").inner_text() == "4 runs · $50.250 in all"
    assert page.locator("tbody td:last-child").all_inner_texts()[2].split() == ["$2.000", "of", "$15.000"]
    expect(page.get_by_label("Model", exact=True)).to_have_value("zz-large")
    assert page.locator(".failure, .fault, .unapplied").count() == 0


def test_a_bad_key_is_reported_beside_its_field(service, page):
    drawn(page, f"{service.url}/spend?by=agnet")
    expect(page.get_by_role("alert")).to_contain_text("splits by one of: model, service, label.customer")
