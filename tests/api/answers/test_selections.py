"""Selections that no page shows, and lists' totals and cursors."""

import pytest

from tests.api.web.untidy import untidy
from tests.support.cases import problem
from tests.support.records import send
from truecount.client import Client

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve()
    send(service, untidy())
    return service


@pytest.mark.parametrize(
    ("route", "asked"),
    [
        ("headline", {"from": "9000d", "reason": "late", "evaluation": "exact"}),
        ("breakdown", {"by": "week,month", "tz": "America/New_York", "from": "2026-03-04"}),
        ("breakdown", {"by": "evaluation,grader", "source": "provable"}),
        ("breakdown", {"by": "grader_revision,layer", "layer": "all"}),
        ("compare", {"by": "agent_revision", "baseline": "r1", "candidate": "r2", "model": "zz-big"}),
        ("agreement", {"a": "math", "b": "ai_judge"}),
        ("agreement", {"a": "reality", "b": "math", "level": "step"}),
        ("judges", {"correctness": "none", "grader": "judge", "model": "zz-big"}),
    ],
    ids=str,
)
def test_a_selection_lists_as_many_as_its_figure_counts(service, route, asked):
    selections = service.get(route, selections=True, **asked)["selections"]
    counted = {path: its for path, its in selections.items() if its["decisions"] is not None}
    assert counted
    for path, its in counted.items():
        assert service.data("total", **its["filters"])["decisions"] == its["decisions"], path
    # A page shares its conditions with the total, so one list of each kind is enough.
    for path, its in {path.rpartition("/")[2]: its for path, its in counted.items()}.items():
        assert len(service.data("decisions", limit=1000, **its["filters"])["rows"]) == its["decisions"], path


def test_selections_come_on_request_and_change_nothing_else(service):
    plain, asked = service.get("breakdown"), service.get("breakdown", selections=True)
    assert asked.pop("selections")
    assert plain == asked
    with Client(service.url) as client:
        answer = client.headline(from_="9000d", selections=True)
    assert answer.selections["correct"]["filters"]["from"] == answer.query["parameters"]["from"]


def test_a_clusters_list_takes_the_other_filters(service):
    row = service.data("candidates", evaluation="exact")["rows"][0]
    asked = {"candidate": row["id"], "evaluation": "exact", "verdict": "incorrect"}
    assert service.data("total", **asked)["decisions"] == row["size"]
    assert len(service.data("decisions", limit=1000, **asked)["rows"]) == row["size"]


def test_pages_are_the_same_in_both_directions(service):
    # Pages this small are sought in a part of the period first.
    asked = {"limit": 2, "cost": "unknown", "level": "all"}
    pages = [service.data("decisions", **asked)]
    while pages[-1]["next"]:
        pages.append(service.data("decisions", cursor=pages[-1]["next"], **asked))
    assert [service.data("decisions", cursor=its["previous"], **asked) for its in pages[1:]] == pages[:-1]
    assert pages[0]["previous"] is None
    assert (
        sum(len(its["rows"]) for its in pages)
        == service.data("total", cost="unknown", level="all")["decisions"]
    )


def test_a_total_of_episodes_and_their_steps_says_so(service, cli):
    assert f"{service.data('headline')['correct']} correct by math" in cli("total", "--source", "math").out
    assert "overlap" in service.warnings("total", level="all")
    assert "overlap" not in service.warnings("total", source="math")


@pytest.mark.parametrize(
    "idle", [{"fix": "after"}, {"truth": "correct"}, {"other_verdict": "correct"}], ids=str
)
def test_a_filter_that_would_do_nothing_is_refused(service, idle):
    assert problem(service.http.get("/api/v1/decisions", params=idle)) == (422, "invalid_parameter")
