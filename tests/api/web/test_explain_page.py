"""The page that explains a change, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.api.books.test_explain import EASY, HARD, months
from tests.support.browser import PHONE, drawn, misfits
from tests.support.records import send

pytestmark = pytest.mark.heavy


def test_the_waterfall_and_its_slices_open_their_decisions(service, page):
    send(service, months("shop", [EASY] * 4, [EASY | {"cache_read": 900}] * 4 + [HARD] * 6).records)
    sentence = service.data("explain", candidate="2026-04")["sentence"]
    page.set_viewport_size(PHONE)
    drawn(page, f"{service.url}/explain?candidate=2026-04")
    expect(page.locator(".lead h2")).to_have_text(sentence)
    expect(page.locator(".point")).to_have_count(8)
    assert misfits(page) == []

    page.locator("tr", has_text="hard").locator(".figure").last.click()
    with page.expect_navigation():
        page.get_by_role("link", name="April 2026 (60)").click()
    assert "decision_type=hard" in page.url

    drawn(page, f"{service.url}/explain?baseline=2026-04")
    expect(page.locator(".lead")).to_contain_text("No decision in May 2026 has a math verdict")
