"""In a real browser: figures against their lists, the lists themselves, and the review of candidates."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.api.loop.traffic import queue, ran, reviewed
from tests.api.web.untidy import untidy
from tests.support.browser import PHONE, drawn, misfits
from tests.support.outcomes import answered
from tests.support.records import Case, send
from toyworld import bookings
from toyworld.bookings.production import serve_customers

pytestmark = pytest.mark.heavy

CHARTS_DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
# Opens each figure's receipt, as a click does, and reads its links.
RECEIPTS = """() => [...document.querySelectorAll("main .figure, main .point[role=button]")].map((figure) => {
    figure.dispatchEvent(new MouseEvent("click"));
    const dialog = document.querySelector("dialog");
    const links = [...dialog.querySelectorAll("a")].map((link) => [link.href, link.textContent]);
    dialog.close();
    const text = figure.getAttribute("aria-label")?.split(": ").at(-1) ?? figure.innerText;
    const row = figure.closest("tr")?.innerText ?? figure.closest("dd")?.previousSibling.innerText ?? "";
    return [text, row, links];
})"""


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve()
    send(service, untidy())
    rows = service.data("candidates", decision_type="triage", evaluation="exact")["rows"]
    reviewed(service, rows[0], "fixed", agent_revision="r2")
    return service


def number(text):
    return float(text.replace(",", ""))


class Listed(NamedTuple):
    decisions: float
    correct: float
    spend: float
    unpriced: float


def listed(page, url=None):
    """What a list says of itself. Its rows are held to that too."""
    text = drawn(page, url).locator('.total[aria-busy="false"]').inner_text()
    patterns = (r"^([\d,]+) decision", r"([\d,]+) correct", r"\$([\d,.]+)", r"([\d,]+) of unknown")
    found = Listed(*(number(its[1]) if (its := re.search(pattern, text)) else 0 for pattern in patterns))
    assert "decision" in text
    assert "cursor" in page.url or page.locator("tbody tr").count() == min(found.decisions, 50), page.url
    return found


def filters_in(href):
    return parse_qs(urlsplit(href).query, keep_blank_values=True)


@pytest.fixture(scope="module")
def behind(service):
    """Gives the list at a link. A page is slow to load, so each filter is shown to reach one only once."""
    lists, shown = {}, set()

    def behind(page, href):
        if href not in lists:
            filters = filters_in(href)
            total = service.data("total", **filters)
            lists[href] = Listed(
                total["decisions"], total["correct"] or 0, total["spend_usd"], total["unpriced"]
            )
            kinds = {(name, len(values), "" in values) for name, values in filters.items()}
            if not kinds <= shown:
                assert listed(page, href) == pytest.approx(lists[href], abs=0.0051), href
                assert page.locator(".fault, .failure, .unapplied").all_inner_texts() == [], href
                shown.update(kinds)
        return lists[href]

    return behind


def is_shown(shown, value):
    return abs(number(shown) - value) <= 0.501 * 10 ** -len(shown.partition(".")[2])


def hold(service, text, row, href, found):
    """Works a figure's numbers out again from its lists."""
    first, sizes = found[0], [its.decisions for its in found]
    if counts := re.search(r"(?<![\d.%])([\d,]+) of ([\d,]+)", text):
        assert sizes == [number(counts[1]), number(counts[2])]
    elif count := re.search(r"([\d,]+) decision|% of (?:the other )?([\d,]+)", text):
        assert sizes == [number(count[1] or count[2])]
    if (rate := re.search(r"(?m)^([\d.]+)%(?! of the other| CI)", text)) and "common mix" not in row:
        assert is_shown(rate[1], 100 * (sizes[0] / sizes[1] if found[1:] else first.correct / sizes[0]))
    if usd := re.match(r"\$([\d,.]+)(?![\d,.]* to)", text):
        correct = first.correct
        if first.unpriced and correct:
            correct = service.data("total", **filters_in(href) | {"cost": "known"})["correct"]
        divisor = 1 if row == "Spend" else sizes[0] if "cost per decision" in row else correct
        assert is_shown(usd[1], first.spend / divisor), (text, href)


RED = "label.team=red&label.team="
CUT = "from=2026-03-03T17:10:00Z&to=2026-03-06T02:20:00Z"
ADDRESSES = [
    f"?{CUT}&tz=Asia/Kathmandu",
    f"?source=reality&layer=all&{RED}&from=2026-03-08T01:10&to=2026-03-08T04:40&tz=America/New_York",
    "?level=step&model=zz-big&from=2026-03-05",
    "grid?source=provable&layer=all",
    "grid?label.team=blue&model=zz-big&evaluation=exact",
    "compare?baseline=zz-big&candidate=zz-small",
    "compare?by=period&baseline=..2026-03-04&candidate=2026-03-06..&tz=Asia/Tokyo&decision_type=",
    "drift?from=2026-03-06&to=2026-03-09&by=label.team",
    "judges?against=math&decision_type=triage",
    f"candidates?status=all&{CUT}",
    "candidates?status=all&evaluation=&layer=all",
    "suite",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_each_link_lists_exactly_the_decisions_behind_its_figure(service, page, behind, address):
    drawn(page, f"{service.url}/{address}")
    expect(page.locator(".failure")).to_have_count(0)
    page.evaluate(CHARTS_DRAWN)
    figures = page.evaluate(RECEIPTS)
    assert any(links for _, _, links in figures)
    assert page.locator(".point").count() or not address.startswith(("?", "grid?label"))
    for text, row, links in figures:
        for href, words in links:
            if promised := re.search(r"\(([\d,]+)\)$", words):
                assert behind(page, href).decisions == number(promised[1]), (text, href)
        if links:
            hold(service, text, row, links[0][0], [behind(page, href) for href, _ in links])


def test_figures_that_are_not_of_decisions_have_no_list(service, page):
    links = {row: links for _, row, links in drawn(page, service.url).evaluate(RECEIPTS)}
    assert [links[row] for row in ("In all", "Graded", "Ungraded", "Covers", "Flattering")] == [[]] * 5
    findings = drawn(page, f"{service.url}/quality").evaluate(RECEIPTS)
    assert findings
    assert not any(links for _, _, links in findings)


def test_a_list_pages_both_ways_under_its_filters(service, page):
    def times(turn=None):
        if turn:
            with page.expect_navigation():
                page.get_by_role("link", name=turn).click()
        assert listed(page).decisions == service.data("headline")["correct"]
        return page.locator("tbody td:first-child").all_inner_texts()

    page.goto(f"{service.url}/decisions?source=math&verdict=correct")
    first, second, third = times(), times("Older"), times("Older")
    assert len({*first, *second, *third}) == 150
    assert [times("Newer"), times("Newer")] == [second, first]
    expect(page.get_by_role("link", name="Newer")).to_have_count(0)


def fact(card, name):
    return card.locator(f'dt:text-is("{name}") + dd').inner_text()


def test_the_overview_of_outcomes_alone_with_some_cost_unknown(service, page):
    case, outcome = Case("outcomes"), {"source": "reality"}
    answered(case, [1, 1, 1, 0], grade=outcome, cost=30.5, at=-30 * 86_400)
    answered(case, [1], grade=outcome, cost=None, input=5, at=-30 * 86_400)
    answered(case, [None], cost=1.08, at=-30 * 86_400)
    send(service, case.records)
    service.get("spend")
    page.goto(f"{service.url}/?service=outcomes")
    page.wait_for_url("**source=reality")
    lead = drawn(page).locator(".lead")
    expect(page.get_by_label("Correct by")).to_have_value("reality")
    assert lead.locator(".big").inner_text() == "$40.67"
    assert [
        fact(lead, name).split("\n")[0] for name in ("Correct", "Spend", "Divided by", "Cost unknown")
    ] == [
        "4 of 5",
        "$122.00",
        "3 decisions",
        "1 decision",
    ]
    parts = [fact(page, name) for name in ("Graded", "Ungraded", "Graders' own", "Of unknown cost")]
    assert parts == ["$122.00+", "$1.08", "$0.00", "1 call"]
    assert "none correct" not in page.inner_text("main")


@pytest.fixture
def clusters(service, page, request):
    """Three, by their reasons, on a page of their own."""
    case = Case(request.node.name[:40], start=10**18)
    for reason in ("aa", "aa", "aa", "bb", "bb", "cc", None):
        ran(case, reason, asked=f"Why {len(case.spans)}?", agent_revision="v1" if reason else "v2")
    send(service, case.records)
    rows = {row["reason"]: row for row in queue(service, case)}
    drawn(page, f"{service.url}/candidates?service={case.name}")
    return rows


def card(page, reason):
    return page.locator("section.card", has=page.get_by_role("heading", name=reason))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def actions(service, *rows):
    ids = {row["id"] for row in rows}
    return [its["action"] for its in service.data("reviews")["rows"] if its["candidate"] in ids]


def test_a_double_click_does_one_thing_and_drops_nothing_typed(service, page, clusters):
    card(page, "cc").get_by_label("Note").fill("half a thought")
    page.get_by_label("Model").fill("half a name")
    card(page, "aa").get_by_role("button", name="Dismiss").dblclick()
    expect(card(page, "aa")).to_have_count(0)
    # A slow second click finds the next card's button in the same place.
    card(page, "bb").get_by_role("button", name="Dismiss").dispatch_event("click", {"detail": 2})
    with page.expect_download():
        card(page, "bb").get_by_role("button", name="Promote").dblclick()
    expect(card(page, "bb").get_by_role("button", name="Download again")).to_be_enabled()
    assert actions(service, *clusters.values()) == ["promote", "dismiss"]
    expect(card(page, "cc").get_by_label("Note")).to_have_value("half a thought")
    expect(page.get_by_label("Model")).to_have_value("half a name")


def test_a_merge_is_picked_from_a_list_and_can_be_undone(service, page, clusters):
    card(page, "cc").get_by_text("Merge, or override").click()
    expect(card(page, "cc").locator("option")).to_have_count(3)
    card(page, "cc").get_by_label("Merge into").select_option(label="aa (exact, 3 decisions, open)")
    press(card(page, "cc"), "Merge")
    expect(card(page, "aa")).to_contain_text("4 decisions")
    card(page, "aa").get_by_text("Merge, or override").click()
    press(card(page, "aa"), f"Set {clusters['cc']['id']} apart")
    expect(card(page, "cc")).to_contain_text("1 decision,")


def test_a_stale_page_cannot_dismiss_what_its_cluster_was_merged_into(service, page, clusters):
    reviewed(service, clusters["cc"], "merge", into=clusters["aa"]["id"])
    press(card(page, "cc"), "Dismiss")
    expect(card(page, "cc").get_by_role("alert")).to_contain_text(f"now merged into {clusters['aa']['id']}")
    assert actions(service, *clusters.values()) == ["merge"]


def test_a_fix_takes_a_time_or_a_revision(service, page, clusters):
    for reason, label, value in (
        ("cc", "Went live at", "now"),
        ("aa", "Went live at", "2002-01-01"),
        ("bb", "Or with the revision", "v2"),
    ):
        card(page, reason).get_by_label(label).fill(value)
        press(card(page, reason), "Mark as fixed")
        expect(card(page, reason)).to_have_count(0)
    by_revision, by_time = (its["detail"] for its in service.data("reviews")["rows"][:2])
    assert (by_time["time"], by_revision["agent_revision"]) == ("2002-01-01T00:00:00Z", "v2")


def test_a_promoted_case_is_downloaded_again_and_the_suite_shows_its_result(service, page, tmp_path):
    def download(name):
        drawn(page, f"{service.url}/candidates?evaluation=booking.once")
        with page.expect_download() as file:
            press(page.locator("section.card").first, name)
        return file.value.suggested_filename, Path(file.value.path()).read_text()

    serve_customers(service.url, bookings.books_twice, customers=60)
    service.get("spend")
    name, text = download("Promote")
    serve_customers(service.url, bookings.books_twice, customers=20)
    service.get("spend")
    assert download("Download again") == (name, text)

    (tmp_path / name).write_text(text)
    agent = ["--suite", "toyworld.bookings:suite", "--agent", "toyworld.bookings:books_twice"]
    assert service.cli("run", tmp_path, *agent, "--layer", "interactive", "--out", tmp_path).returncode == 3
    service.get("spend")
    shown = drawn(page, f"{service.url}/suite").inner_text("main")
    assert "No fix is marked yet" in shown
    assert not re.search(r"undefined|NaN|\[object|\bnull\b|\bfalse\b|\b1 cases", shown)
    expect(page.locator("tr", has_text=name.removesuffix(".case.yaml"))).to_contain_text("failed 0 of")
    page.set_viewport_size(PHONE)
    assert misfits(page) == []
    [(result, row, links)] = [its for its in page.evaluate(RECEIPTS) if its[0].endswith("passed")]
    hold(service, result, row, links[0][0], [listed(page, href) for href, _ in links])
