"""The pages' forms, tokens and layout, used as a newcomer would use them."""

import json
import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.analysis.draws import passing
from tests.support.browser import PHONE, drawn, misfits
from tests.support.cases import FAIL, PASS
from tests.support.outcomes import answered
from tests.support.records import SECOND, Case, send
from tests.support.service import ENVIRONMENT

pytestmark = pytest.mark.heavy

TOKENS = ["--read-token", "r", "--write-token", "w", "--admin-token", "a"]
START = time.time_ns() - 3 * 86_400 * SECOND
SMALL, LARGE = "gpt-4o-mini", "claude-sonnet-4-5"
PROMPT = 'Where is "my" parcel?\nIt is late.'


def traffic():
    case = Case("shop", START)
    for at, model, correct, cost in (
        (-864_000, LARGE, 29, 1.08),
        (0, LARGE, 28, 1.08),
        (0, SMALL, 20, 0.004),
    ):
        stated = {"model": model, "cost": cost, "decision_type": "route_planning"}
        for name in answered(case, passing(correct, 30), at=at, cased=True, **stated):
            case.event(name, **PASS | {"source": "ai_judge", "grader_id": "judge"})
    said = {"gen_ai.input.messages": json.dumps([{"role": "user", "content": PROMPT}])}
    case.span("one/decision", decision_type="triage", service="lone", **said, **{"output.value": "Tomorrow."})
    case.span("one/call", "one/decision", op="chat", id="one", model=SMALL, input=9, output=3, service="lone")
    case.event("one/decision", evaluation="stars", source="ai_judge", value=4.5, label="good")
    answered(case, [[FAIL, {"evaluation": "tone", "label": "pass"}]], service="single")
    return case.records


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve("[thresholds]\nstars = 4", flags=TOKENS)
    service.http.headers["authorization"] = "Bearer a"
    send(service, traffic())
    service.get("spend")
    return service


@pytest.fixture
def visit(service, page):
    """Opens a page as the administrator."""
    page.add_init_script("sessionStorage.setItem('token', 'a')")
    return lambda path: drawn(page, f"{service.url}/{path}")


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()
    return address(drawn(page))


def address(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def control(page, name):
    return page.locator(f"[name={name}]")


def fault(page, name):
    return page.locator(f"label:has([name={name}][aria-invalid]) .fault")


def enter(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Use it").click()


def test_a_decision_shows_its_conversation_and_its_grades_score(visit):
    page = visit("decision?id=shop:one")
    page.get_by_text("What was asked").click()
    expect(page.locator(".conversation small")).to_have_text(["User", "Assistant"])
    assert page.locator(".conversation p").all_inner_texts() == [PROMPT, "Tomorrow."]
    expect(page.locator("main")).to_contain_text("Score: 4.5Label: goodThreshold: at least 4")


@pytest.mark.parametrize(
    ("path", "name", "words", "button"),
    [
        ("grid?margin=5%25", "margin", "0.05 for 5%", "Advise"),
        ("grid?baseline=gpt4o", "baseline", SMALL, "Advise"),
        ("grid?false_pass_rate=2", "false_pass_rate", "1", "Advise"),
        (f"compare?baseline={LARGE}&candidate=gpt4o", "candidate", SMALL, "Compare"),
        ("?model=gpt4o-mini", "model", f"The nearest is “{SMALL}”", "Apply"),
        ("quality?from=yesterday", "from", "not a time", "Apply"),
        ("drift?reference_to=soon", "reference_to", "not a time", "Try again"),
    ],
)
def test_a_bad_value_is_told_beside_its_field_and_can_be_mended_there(visit, path, name, words, button):
    page = visit(path)
    expect(fault(page, name)).to_contain_text(words)
    assert control(page, name).input_value() == address(page)[name]
    control(page, name).fill("")
    assert name not in press(page, button)
    assert page.locator(".fault, .failure").count() == 0


@pytest.mark.parametrize(
    "path", ["", "grid", "drift", "judges", "quality", "candidates", "suite", "decisions"]
)
def test_a_misspelt_filter_gives_no_figure(visit, path):
    page = visit(f"{path}?modle={SMALL}")
    expect(page.get_by_role("alert")).to_contain_text("'modle' is not a parameter")
    assert page.locator(".figure, table").count() == 0
    with page.expect_navigation():
        page.get_by_title("Remove this filter").click()
    assert address(page) == {}


def test_a_filter_that_a_page_cannot_apply_is_said_to_be_unapplied(visit):
    expect(visit("quality?reason=late").locator(".unapplied")).to_contain_text("reason")


def test_no_button_drops_what_was_typed_and_no_link_drops_the_margin(visit):
    page = visit("grid")
    control(page, "margin").fill("0.4")
    assert press(page, "Apply")["margin"] == "0.4"
    control(page, "service").fill("shop")
    assert press(page, "Advise").items() >= {"margin": "0.4", "service": "shop"}.items()
    links = page.locator("a[href^='/']").evaluate_all("links => links.map(its => its.href)")
    assert links
    assert [link for link in links if "margin=0.4" not in link] == []

    page = visit("decisions?margin=0.4")
    control(page, "id").fill("half an id")
    assert press(page, "Apply") == {"margin": "0.4"}
    assert control(page, "id").input_value() == "half an id"
    assert page.locator(".fault, .failure, .unapplied").count() == 0


def test_filters_offer_their_values_and_take_what_people_type(visit):
    page = visit("")
    control(page, "service").focus()
    expect(page.locator("#known-service option[value=lone]")).to_be_attached()
    for name, text in {
        "to": "now",
        "from": "all",
        "service": "All",
        "model": f"{SMALL} ",
        "layer": "all",
    }.items():
        control(page, name).fill(text)
    assert press(page, "Apply") == {"source": "math", "to": "now", "model": SMALL, "layer": "all"}
    expect(page.locator(".lead")).to_contain_text("20 of 30")

    for name in ("from", "to"):
        control(page, name).fill(f"{datetime.fromtimestamp(START // SECOND, UTC):%Y-%m-%d}")
    press(page, "Apply")
    expect(page.locator(".lead")).to_contain_text("20 of 30")


def test_a_cure_names_its_file(visit, service):
    cure = visit("quality").locator(".card", has_text="unknown source:")
    expect(cure).to_contain_text(str(service.folder / "truecount.toml"))
    for_a_reader = service.http.get("/api/v1/quality", headers={"authorization": "Bearer r"}).text
    assert "truecount.toml" in for_a_reader
    assert str(service.folder) not in for_a_reader


def test_the_console_keeps_the_newest_result_and_whole_numbers_and_lists_columns(visit):
    page, held = visit("sql"), []
    page.route("**/api/v1/sql", lambda route: held.append(route), times=1)
    for query in ("SELECT 'slow'", f"SELECT {2**64 - 1} AS big, [{-(2**63) + 1}] AS inside"):
        page.get_by_label("One SELECT").fill(query)
        page.get_by_role("button", name="Run").click()
    newest = [str(2**64 - 1), f"[{-(2**63) + 1}]"]
    expect(page.locator("td")).to_have_text(newest)
    with page.expect_request_finished():
        held[0].continue_()
    page.get_by_text("The views and their columns").click()
    page.get_by_text("calls_v1", exact=True).click()
    expect(page.locator("dt", has_text="started_at")).to_be_visible()
    assert page.locator("td").all_inner_texts() == newest
    expect(page.get_by_role("button", name="1 row", exact=True)).to_be_visible()


def test_an_auditor_gives_each_token_when_asked_and_is_never_locked_out(service, page):
    drawn(page, f"{service.url}/judges?service=lone")
    enter(page, "w")
    expect(page.locator(".fault")).to_contain_text("one that reads")
    with page.expect_navigation():
        enter(page, "r")
    drawn(page).get_by_text("Draw a sample").click()
    page.get_by_role("button", name="Incorrect").click()
    enter(page, "mistyped")
    expect(page.locator(".fault")).to_contain_text("does not know it")
    enter(page, "w")
    expect(page.get_by_role("status")).to_have_text("Recorded as incorrect")
    page.get_by_text("What was asked").click()
    expect(page.locator("main")).to_contain_text("needs the admin token")
    assert page.evaluate("sessionStorage.getItem('token')") == "r"
    enter(page, "a")
    expect(page.locator(".conversation")).to_contain_text("Tomorrow.")


def test_a_review_that_needs_a_token_keeps_its_note(service, page):
    page.add_init_script("sessionStorage.setItem('token', 'r')")
    drawn(page, f"{service.url}/candidates?service=single").get_by_label("Note").fill("a thought")
    page.get_by_text("Merge, or override").click()
    page.get_by_label("impact").fill("2")
    page.get_by_role("button", name="Override").click()
    enter(page, "a")
    expect(page.get_by_text("overridden")).to_be_visible()
    assert service.data("reviews")["rows"][0]["note"] == "a thought"


def test_an_empty_stores_steps_work_with_tokens(serve, page):
    service = serve(flags=TOKENS)
    page.add_init_script("sessionStorage.setItem('token', 'r')")
    exports, program, commands = drawn(page, service.url).locator("pre").all_inner_texts()
    simulate = commands.splitlines()[0]
    script = (
        f"{exports.replace('YOUR_WRITE_TOKEN', 'w')}\npython - <<'END'\n{program}\nEND\n{simulate} --size 1"
    )
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{ENVIRONMENT['PATH']}"}
    subprocess.run(["sh", "-ec", script], env=ENVIRONMENT | path, check=True, timeout=600)
    service.http.headers["authorization"] = "Bearer r"
    assert {"triage"} < set(service.data("values", of="decision_type")["values"])


PAGES = [
    *("", "grid", "drift", "judges", "quality", "candidates", "suite", "decisions", "sql", "bills"),
    f"compare?baseline={LARGE}&candidate={SMALL}",
    "decision?id=shop:one",
]


# The numbers of decimal places among each card's amounts. Prices and a chart's ticks are no amounts.
PLACES = r"""() => [...document.querySelectorAll(".card")].map((card) => {
  const copy = card.cloneNode(true);
  for (const chart of copy.querySelectorAll("svg")) chart.remove();
  for (const node of copy.querySelectorAll("*")) node.replaceWith(" ", node, " ");
  const amounts = copy.textContent.matchAll(/(?<! at )\$[\d,]+\.(\d+)/g);
  return [...new Set([...amounts].map((its) => its[1].length))];
})"""


@pytest.mark.parametrize("path", PAGES)
def test_a_page_fits_a_phone_and_each_card_has_one_format_for_money(visit, page, path):
    page.set_viewport_size(PHONE)
    visit(path)
    if path == "sql":
        page.get_by_role("button", name="Run").click()
        page.wait_for_selector("td")
    assert misfits(page) == []
    assert [places for places in page.evaluate(PLACES) if len(places) > 1] == []


def test_an_amount_that_is_too_small_for_its_card_is_not_shown_as_nothing(visit):
    shown = (
        "async () => [122.113, 0, 1e-9].map((await import('/static/amounts.js')).dollarsLike(0.0108).money)"
    )
    assert visit("sql").evaluate(shown) == ["$122.1130", "$0.0000", "<$0.0001"]


def test_one_of_a_thing_is_singular(visit):
    for path in ("", "drift", "candidates", "grid"):
        text = visit(f"{path}?service=single").inner_text("main")
        assert not re.search(r"(?<![\d.,])1 (more )?(call|decision|run|test|case|sample)s", text)
