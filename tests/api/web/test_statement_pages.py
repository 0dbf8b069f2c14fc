"""The pages of statements and the page to print, in a real browser."""

import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.api.books.desk import ODD, grade_the_rest, send_october
from tests.support.browser import PHONE, drawn, misfits

pytestmark = pytest.mark.heavy


def words(locator):
    return " ".join(locator.inner_text().split())


def test_from_closing_a_month_to_its_decisions_and_its_files(serve, page, tmp_path):
    service = serve()
    send_october(service)

    def close():
        drawn(page, f"{service.url}/statements?label.customer=Acme&label.customer=")
        page.get_by_label("Period").fill("2026-10")
        page.get_by_label("Name").fill(ODD)
        page.get_by_role("button", name="Close it").click()

    close()
    page.wait_for_url(re.compile("/statement\\?"))
    expect(drawn(page).locator("main")).to_contain_text("No figure has changed")
    close()
    expect(page.get_by_role("alert")).to_contain_text(ODD)

    grade_the_rest(service)
    with page.expect_navigation():
        page.get_by_role("link", name=ODD).click()
    address = drawn(page).url
    assert page.locator(".big").all_inner_texts() == ["$14.0000", "$1.4194"]
    bridge = page.locator(".card", has_text="What has changed")
    assert "+30 +30 +$30.00 \u2212\u2060$12.5806 Today 33 31 $44.00 $1.4194" in words(bridge)
    bridge.locator("table").get_by_role("link", name="Late outcomes").click()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".changed tbody a")).to_have_count(30)
    page.set_viewport_size(PHONE)
    assert misfits(page) == []
    assert not re.search(r"undefined|NaN|\[object|\bnull\b|\bfalse\b", page.inner_text("main"))

    page.get_by_label("Break down by").select_option("label.customer")
    with page.expect_navigation():
        page.get_by_role("button", name="Show", exact=True).click()
    assert drawn(page).get_by_role("heading", name=re.compile("^(By|Chargeback)")).all_inner_texts() == [
        "Chargeback by customer"
    ]
    for text, name in (("Download for Excel", "a.xlsx"), ("Download to print", "a.html")):
        with page.expect_download() as download:
            page.get_by_role("button", name=text).click()
        assert download.value.suggested_filename == f"statement-img-src-x-onerror-alert-1-é-bold{name[1:]}"
        download.value.save_as(tmp_path / name)
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").sheetnames[2:] == ["Chargeback by customer"]

    for line, total in (("Unclaimed: no customer", "1 decision · 0 correct"), ("Acme", "32 decisions · 31")):
        with drawn(page, address).expect_navigation():
            page.get_by_role("link", name=line, exact=True).click()
        expect(page.locator(".total")).to_contain_text(total)

    # The narrower of A4 and Letter, less its margins.
    page.set_viewport_size({"width": 665, "height": 900})
    page.emulate_media(media="print")
    page.goto("about:blank")
    page.set_content((tmp_path / "a.html").read_text())
    assert (page.inner_text("h1"), page.inner_text(".figure")) == (ODD, "$14.00")
    assert page.evaluate("document.documentElement.scrollWidth") <= 665
