"""The pages in a real browser."""

import json
import re
import time
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import toyworld
from tests.analysis.draws import passing
from tests.support.browser import drawn, money
from tests.support.cases import PASS
from tests.support.outcomes import answered
from tests.support.records import SECOND, Case, send

pytestmark = pytest.mark.heavy

HOSTILE = "<img src=x onerror=alert(1)>'\"&</pre>" + "w" * 90
TOY = "label.drivers=simulated"


def dollars(text):
    return float(re.search(r"\$([\d,.]+)", text)[1].replace(",", ""))


def hostile_traffic():
    case = Case("hostile", time.time_ns() - 3600 * SECOND)
    judge = PASS | {"source": "ai_judge", "grader_id": HOSTILE, "grader_revision": HOSTILE}
    stated = {"decision_type": HOSTILE, "truecount.label.team": HOSTILE, "gen_ai.input.messages": HOSTILE}
    for at, model, correct in ((-10 * 86_400, HOSTILE, 30), (0, HOSTILE, 10), (0, "plain", 28)):
        for name in answered(case, passing(correct, 30), at=at, model=model, cased=True, **stated):
            case.event(name, **judge)
    case.span(f"one/{HOSTILE[:20].replace('/', '')}", op="invoke_agent")
    case.span("one/call", case.records[-1].name, op="chat", id="one", **stated | {"model": HOSTILE})
    case.log(id="one", **judge, **{"gen_ai.evaluation.explanation": HOSTILE})
    case.log(id="one", evaluation=HOSTILE, label="pass")
    return case.records


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(flags=["--signoz-ui", "http://127.0.0.1:8080/"])
    toyworld.send_run(service.url)
    send(service, hostile_traffic())
    service.get("spend")
    return service


PAGES = {
    "": {},
    "spend": {},
    "runs": {},
    "grid": {},
    "compare": {"baseline": "plain", "candidate": HOSTILE},
    "explain": {"candidate": "7d..", "by": "decision_type"},
    "drift": {},
    "judges": {},
    "quality": {},
    "candidates": {},
    "decisions": {"model": HOSTILE},
    "decision": {"id": "hostile:one"},
}


@pytest.mark.parametrize("path", PAGES)
def test_hostile_text_stays_text_on_a_narrow_dark_screen(service, page, path):
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    drawn(page, f"{service.url}/{path}?{urlencode({'service': 'hostile'} | PAGES[path])}")
    text = page.inner_text("main")
    assert HOSTILE in text
    assert not re.search(r"undefined|NaN|\[object|\bnull\b|\bfalse\b", text)
    assert page.locator("main img, .failure").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 20, 19)"


def test_from_the_headline_to_a_trace_by_keyboard(service, page):
    drawn(page, f"{service.url}/?{TOY}")
    answer = service.get("headline", source="reality", **{"label.drivers": "simulated"})
    page.get_by_label("Correct by").select_option("reality")
    with page.expect_navigation():
        page.get_by_label("From").press("Enter")
    assert page.url == f"{service.url}/?{TOY}&source=reality"
    figure = drawn(page).locator(".lead .big button")
    assert dollars(figure.inner_text()) == pytest.approx(answer["data"]["cost_per_correct_usd"], rel=0.005)
    figure.press("Enter")
    page.get_by_text("The SQL").press("Enter")
    expect(page.locator("dialog")).to_contain_text(
        re.compile(f"{answer['query']['sha256']}.*counted_v1", re.S)
    )
    with page.expect_navigation():
        page.get_by_text("See the decisions").press("Enter")
    assert drawn(page).locator("tbody tr").count() == drawn(page).get_by_text("reality: ").count() == 50
    with page.expect_navigation():
        page.locator("tbody a").first.press("Enter")
    decision = service.data(f"decisions/{page.url.partition('id=')[2]}")
    address = drawn(page).get_by_text("Open the trace in SigNoz").get_attribute("href")
    assert address == f"http://127.0.0.1:8080/trace/{decision['trace_id']}?spanId={decision['span_id']}"
    costs = [call["cost_usd"] for call in decision["calls"]]
    expect(page.locator(".tree")).to_contain_text(f"call, {money(*costs)}")


def test_the_grid_shows_what_rest_does_and_exports_its_routes(service, page):
    drawn(page, f"{service.url}/grid?{TOY}")
    rows = service.data("breakdown", **{"label.drivers": "simulated"})["rows"]
    shown = sorted(map(dollars, page.locator(".heat").all_inner_texts()))
    assert shown == pytest.approx(sorted(row["cost_per_correct_usd"] for row in rows), rel=0.005)
    with page.expect_download() as download:
        page.get_by_text("Export as JSON").click()
    routes = json.loads(Path(download.value.path()).read_text())["routes"]
    assert routes == service.data("routing", **{"label.drivers": "simulated"})["table"]


def test_the_grid_draws_cascades_and_exports_them_on_request(service, page):
    drawn(page, f"{service.url}/grid?{TOY}").get_by_label("False-pass rate").fill("0.1")
    with page.expect_navigation():
        page.get_by_role("button", name="Advise").click()
    rows = service.data("cascades", false_pass_rate=0.1, **{"label.drivers": "simulated"})["rows"]
    expect(drawn(page).locator(".point.cascade")).to_have_count(len(rows))
    listed = sorted(map(dollars, page.locator(".cascades li").all_text_contents()))
    assert listed == pytest.approx(sorted(row["cost_per_correct_usd"] for row in rows), rel=0.005)
    expect(page.locator(".warnings")).to_contain_text("needs the checker at run time")
    with page.expect_download() as download:
        page.get_by_text("Export with cascades").click()
    assert json.loads(Path(download.value.path()).read_text())["cascades"]["rows"] == rows != []
    page.locator(".point.cascade").first.press("Enter")
    expect(page.locator("dialog")).to_contain_text("cascades v1")
    drawn(page, f"{service.url}/grid?{TOY}&source=reality")
    assert (page.locator(".heat").count() > 0, page.locator(".cascades, .failure").count()) == (True, 0)


def test_the_console_and_an_audit(service, page):
    drawn(page, f"{service.url}/sql").get_by_label("One SELECT").press("Control+Enter")
    expect(page.locator("tbody")).to_contain_text(HOSTILE)
    page.get_by_label("One SELECT").fill("DROP TABLE settled")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text("SELECT")

    drawn(page, f"{service.url}/judges?service=hostile").get_by_text("Draw a sample").click()
    page.get_by_text("What was asked").click()
    expect(page.locator(".conversation p")).to_have_text(HOSTILE)
    expect(page.get_by_text("Judge it on this alone")).to_contain_text("exact")
    page.get_by_role("button", name="Incorrect").click()
    expect(page.get_by_role("status")).to_have_text("Recorded as incorrect")
    assert service.data("decisions/hostile:one")["verdicts"]["human"] == "incorrect"


def test_an_audit_of_a_key_that_another_service_uses_too(service, page):
    case = Case("keyed", time.time_ns() - 3600 * SECOND)
    answered(case, [None], key="T-1")
    answered(case, [None], key="T-1", service="elsewhere")
    case.log(key="T-1", key_service=case.name, **PASS | {"source": "ai_judge"})
    send(service, case.records)
    service.get("spend")
    drawn(page, f"{service.url}/judges?service=keyed").get_by_text("Draw a sample").click()
    page.get_by_role("button", name="Incorrect").click()
    expect(page.get_by_role("status")).to_have_text("Recorded as incorrect")
    assert service.data("judges", service="keyed")["rows"][0]["false_passes"] == 1


def test_a_token_and_an_empty_store(serve, page):
    service = serve(flags=["--read-token", "secret"])
    for token, then in (("wrong", "will not do"), ("secret", f"OTEL_EXPORTER_OTLP_ENDPOINT={service.url}")):
        drawn(page, service.url).get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(then)
    assert "secret" not in page.url
    for path in ("grid", "compare", "drift", "judges", "quality", "candidates", "suite", "decisions", "sql"):
        assert drawn(page, f"{service.url}/{path}").locator(".failure, [name=token]").count() == 0
