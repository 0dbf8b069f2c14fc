"""The page of bills, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.api.books.bills.worlds import calls_on, console_costs, trace
from tests.api.web.conftest import browser, page  # noqa: F401
from tests.support.browser import PHONE, drawn, misfits

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.mark.heavy
def test_a_bill_is_checked_imported_read_and_withdrawn(service, page, tmp_path):  # noqa: F811
    calls, path = calls_on("2026-03-02"), tmp_path / "cost.csv"
    trace(service, "page", calls[:30])
    path.write_text(console_costs(calls) + f"2026-03-02,{HOSTILE},Default,output,1.00\n")
    drawn(page, f"{service.url}/bills")
    expect(page.get_by_text("There is no bill yet")).to_be_visible()
    page.get_by_label("File").set_input_files(path)
    page.get_by_role("button", name="Check it").click()
    expect(page.get_by_text("It has 3 lines.")).to_be_visible()
    assert service.data("bills")["rows"] == []

    page.get_by_role("button", name="Import it").click()
    expect(page.get_by_role("heading", name="Imported bills")).to_be_visible()
    text = page.inner_text("main")
    assert "never traced" in text
    assert HOSTILE in text
    assert not re.search(r"undefined|NaN|\[object|\bnull\b|\bfalse\b", text)
    page.set_viewport_size(PHONE)
    assert misfits(page) == []

    page.get_by_text("Withdraw", exact=True).click()
    page.get_by_role("button", name="Withdraw this file").click()
    expect(page.get_by_text("There is no bill yet")).to_be_visible()
