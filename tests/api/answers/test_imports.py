"""What an import decides, and what its reply says."""

import itertools
import shlex

import pytest

from tests.ingest.test_exports import as_xlsx
from tests.support.paths import ROOT
from tests.support.records import Case, send
from tests.system.test_docs import blocks
from truecount_api.server import config_file
from truecount_queries.rules.decisions.meanings import meaning

pytestmark = pytest.mark.slow

GUIDE = (ROOT / "docs/guides/outcome-files.md").read_text()
CONFIG = (
    '[labels]\ncorrect = ["good"]\nincorrect = ["bad", "safe"]\n[thresholds]\nstars = 4\nms = { at_most = 0 }'
    '\n[[void]]\nevaluation = "mistake"'
)


@pytest.fixture(scope="module")
def service(shared_serve):
    return shared_serve(CONFIG)


def tickets(service, name, count=2):
    """Ticket N is the key and the conversation `NAME:N`, and costs N dollars."""
    case = Case(name)
    for n in range(1, count + 1):
        case.span(f"{n}/handle", key=str(n), conversation=f"c{n}")
        for call in "ab":
            case.span(f"{n}/{call}", f"{n}/handle", op="chat", model="zz", cost=n / 2)
    send(service, case.records)
    return case


def upload(service, text, **parameters):
    """Returns the reply's data, and each warning's message."""
    reply = service.upload(text, **{"default.source": "reality"} | parameters)
    assert reply.status_code == 200, reply.text
    return reply.json()["data"], {its["code"]: its["message"] for its in reply.json()["warnings"]}


def figures(service, name, **filters):
    data = service.data("headline", source="reality", service=name, **filters)
    return data["decisions"], data["correct"], data["spend_usd"]


def test_the_guides_first_import(service, tmp_path):
    case = Case("guide")
    for n in (1041, 1042):
        case.span(f"{n}/call", op="chat", cost=1.5, **{"truecount.key": f"T-{n}"})
    send(service, case.records)
    rows = [["Ticket ID", "Source", "Status"], ["T-1041", "Web", "Solved"], ["T-1042", "Email", "Escalated"]]
    (tmp_path / "export.xlsx").write_bytes(as_xlsx([*rows, ["T-1043", "Web", "Pending"]]))
    _, *command = shlex.split(blocks(GUIDE, "sh")[0])
    result = service.cli(*(tmp_path / its if its == "export.xlsx" else its for its in command))
    assert blocks(GUIDE, "text")[0] in result.stdout
    assert "'pending' (1)" in result.stderr
    assert figures(service, "guide") == (2, 1, 3)
    assert "ask with the source reality" in service.http.get("/api/v1/headline?service=guide").text
    [grade] = service.data("decisions/T-1041")["grades"]
    assert (grade["label"], grade["outcome"]) == ("solved", "correct")


@pytest.mark.parametrize("time", ["", "2026-03-20"])
def test_words_are_listed_and_a_later_import_gives_them_meanings(service, time):
    name = f"words{time}"
    tickets(service, name)
    text = f"key,label,time\n{name}:1,Solved,{time}\n{name}:2,Escalated,{time}"
    data, warnings = upload(service, text)
    assert (data["unscored"], data["words"][0]) == (2, {"word": "solved", "rows": 1, "meaning": None})
    assert "'escalated' (1). Import the file again with --correct" in warnings["unscored_grades"]
    assert figures(service, name) == (0, 0, 0)
    for right, wrong in (("Escalated", "Solved"), ("Solved", "Escalated"), ("Solved", "Escalated")):
        assert upload(service, text, correct=right, incorrect=wrong)[1] == {}
        assert figures(service, name, conversation=f"{name}:c1") == (1, right == "Solved", 1)
    assert service.warnings("headline", source="reality", service=name).get("unscored_grades") is None
    assert len(service.data(f"decisions/{name}:1")["grades"]) == 3


def test_the_config_files_words_find_the_column(service):
    tickets(service, "configured")
    data, _ = upload(service, "Case,Rating\nconfigured:1,Good\nconfigured:2,Bad")
    assert (data["evaluations"], data["unscored"], figures(service, "configured")) == (
        ["rating"],
        0,
        (2, 1, 3),
    )


def test_a_flag_outranks_what_a_word_usually_means(service):
    tickets(service, "reopened")
    _, warnings = upload(service, "Case,Reopened\nreopened:1,No", correct="no", incorrect="yes")
    assert (figures(service, "reopened"), list(warnings)) == ((1, 1, 1), ["unused_words"])


@pytest.mark.parametrize(
    ("cells", "flags", "meanings"),
    [
        ("No Yes", {"correct": "No"}, ["correct", "incorrect"]),
        ("FALSE TRUE", {"incorrect": "true"}, ["correct", "incorrect"]),
        ("0 1", {"correct": "0"}, ["correct", "incorrect"]),
        ("No Yes", {"correct": ["No", "Yes"]}, ["correct", "correct"]),
        ("No Yes", {"correct": "Yes"}, ["incorrect", "correct"]),
        ("0 1 9", {"incorrect": "1"}, [None, "incorrect", None]),
    ],
)
def test_reversing_one_of_yes_and_no_reverses_the_other(service, cells, flags, meanings):
    text = "key,Reopened\n" + "\n".join(f"opposite:{cell},{cell}" for cell in cells.split())
    data, _ = upload(service, text, dry_run=True, **flags)
    assert [its["meaning"] for its in data["words"]] == meanings


@pytest.mark.parametrize("wait", [60, 0])
def test_yes_no_yes_ends_as_yes_and_pays_once(service, wait):
    name = f"again{wait}"
    tickets(service, name)
    for label, cost in (("yes", 4), ("no", 9), ("yes", 4), ("yes", 4)):
        _, warnings = upload(service, f"key,label,added_cost_usd\n{name}:1,{label},{cost}", wait=wait)
        assert "outranked_grades" not in warnings
    assert figures(service, name) == (1, 1, 5)
    assert len(service.data(f"decisions/{name}:1")["grades"]) == 3


def test_yes_no_yes_ends_as_yes_before_the_traces_come(service):
    for label in ("yes", "no", "yes"):
        upload(service, f"key,label\nearly:1,{label}")
    tickets(service, "early")
    assert figures(service, "early") == (1, 1, 1)


def test_an_unrelated_file_between_two_uploads_changes_nothing(service):
    tickets(service, "apart")
    for key in (1, 2, 1, 2):
        upload(service, f"key,label\napart:{key},yes")
    assert [len(service.data(f"decisions/apart:{key}")["grades"]) for key in (1, 2)] == [1, 1]


@pytest.mark.parametrize("dry_run", [True, False])
def test_rows_that_do_not_stand_are_reported(service, dry_run):
    name = f"outranked{dry_run}"
    tickets(service, name, 3)
    upload(service, f"key,label,time\n{name}:1,no,2026-03-21")
    rows = ["1,yes,2026-03-20", "2,yes,", "2,no,", "3,no,2026-03-19", "3,yes,2026-03-20"]
    text = "key,label,time\n" + "\n".join(f"{name}:{row}" for row in rows)
    for _ in range(2):
        data, warnings = upload(service, text, dry_run=dry_run)
        assert (data["outranked"], f"({name}:1, {name}:2)" in warnings["outranked_grades"]) == (2, True)
    assert figures(service, name)[:2] == ((1, 0) if dry_run else (3, 1))


def test_a_row_names_a_trace_or_a_conversation_and_brings_labels_and_a_cost(service):
    case = tickets(service, "rich")
    header = "trace_id,conversation,label,Account,cost_usd"
    text = f"{header}\n{case.ref('1/a').trace},,yes,Acme,\n,rich:c2,no,Globex,4"
    named = {"column.label.customer": "Account"}
    data, warnings = upload(service, text, **named, **{"column.cost_usd": ""})
    assert (data["matched"], "--column cost_usd=" in warnings["ignored_cost"]) == (2, True)
    assert figures(service, "rich") == (2, 1, 3)
    upload(service, text.replace("Globex", "Initech"), **named, **{"column.cost_usd": "cost_usd"})
    rows = service.data("breakdown", source="reality", service="rich", by="label.customer")["rows"]
    assert {row["label.customer"]: row["spend_usd"] for row in rows} == {"Acme": 1, "Initech": 6}
    assert figures(service, "rich", **{"label.customer": "Acme"}) == (1, 1, 1)


def test_a_service_tells_whose_key_it_is(service):
    case = Case("whose")
    for name, cost in (("desk", 1.0), ("reviews", 8.0)):
        case.span(f"{name}/call", service=name, op="chat", key="7", cost=cost)
    send(service, case.records)
    before = service.data("spend")["spend_usd"]
    data, warnings = upload(service, "key,label,service,added_cost_usd\nwhose:7,yes,Billing,2")
    assert (data["matched"], "--column service=" in warnings["ambiguous_keys"]) == (0, True)
    assert upload(service, "key,label,service,added_cost_usd\nwhose:7,yes,desk,2")[0]["matched"] == 1
    assert (figures(service, "desk"), figures(service, "reviews")) == ((1, 1, 3), (0, 0, 0))
    assert service.data("spend")["spend_usd"] == before + 2


def test_a_meaning_is_the_outcome_that_the_count_gives(service):
    config = config_file.load(service.folder / "truecount.toml")
    labels, values = ("", "good", "safe", "pass", "toxic", "n", "solved", "1"), ("", "0", "1")
    said = [
        *itertools.product(("stars", "ms", "plain"), labels, values),
        ("stars", "4", ""),
        ("stars", "", "5"),
    ]
    said = [its for its in said if any(its[1:])]
    tickets(service, "meant", 1)
    upload(service, "key,evaluation,label,value\n" + "\n".join(f"meant:1,{','.join(its)}" for its in said))
    grades = service.data("decisions/meant:1")["grades"]
    assert len(grades) == len(said)
    for grade in grades:
        value = "" if grade["value"] is None else str(grade["value"])
        meant = meaning(config, grade["evaluation"], grade["label"] or "", value)
        assert grade["outcome"] == (meant or "unscored"), grade


def test_a_void_takes_an_import_back_and_the_reply_says_so(service):
    tickets(service, "void", 1)
    text = "key,label,added_cost_usd,label.customer\nvoid:1,{}"
    _, warnings = upload(service, text.format("no,8,Wrong"), **{"default.evaluation": "mistake"})
    assert list(warnings) == ["voided_grades"]
    assert upload(service, text.format("yes,,Acme"))[1] == {}
    assert figures(service, "void", **{"label.customer": "Acme"}) == (1, 1, 1)


def test_an_unread_customer_column_is_pointed_out(service):
    _, warnings = upload(service, "key,label,Account Name\nany,yes,Acme", dry_run=True)
    assert "--column label.customer='Account Name'" in warnings["ignored_columns"]


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("Origin,Account,Status\nWeb,Acme,Solved\nWeb,Acme,Open\nWeb,Globex,Escalated", "It may be 'Status'"),
        ("key,label,Time\nany,yes,5 min", "--column time= ignores"),
    ],
)
def test_a_refusal_leads_to_the_likely_cure(service, text, cure):
    assert cure in service.upload(text, **{"default.source": "reality"}).json()["detail"]


@pytest.mark.parametrize(
    ("name", "columns", "right", "wrong", "more", "added"),
    [
        ("blank", "cost_usd", "", "4", {}, 4),
        ("zero", "Cost ($)", "0.00", "$4.50", {}, 4.5),
        ("kinds", "cost_usd,cost_kind", "0.5,tool", "4,Human", {}, 4.5),
        ("repeated", "cost_usd", "1", "2", {}, 0),
        ("repeated-kind", "cost_usd,cost_kind", "1,model", "2,model", {}, 0),
        ("unreadable", "cost_usd", "", "much", {}, 0),
        ("refused", "cost_usd", "", "4", {"column.cost_usd": ""}, 0),
    ],
)
def test_a_bare_cost_is_read_only_if_it_cannot_be_the_calls(
    service, name, columns, right, wrong, more, added
):
    tickets(service, name)
    text = f"key,label,{columns}\n{name}:1,good,{right}\n{name}:2,bad,{wrong}"
    for _ in range(2):
        _, warnings = upload(service, text, **more)
    assert (figures(service, name), "ignored_cost" in warnings) == ((2, 1, 3 + added), not added)
