"""Case files, and what a case makes of a trajectory."""

import json
import random
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.support.paths import ROOT
from truecount import TruecountError
from truecount.suite import expectations
from truecount.suite.cases import case_files, yaml_text

from .world import BOOKING, TOY, write

CLEAN = "version: 1\nid: a\ninput: 안녕\nexpected:\n  required:\n    - tool: book\n"
DOC = (ROOT / "docs/reference/cases.md").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            CLEAN.replace("required", "requierd"),
            "line 5: expected.requierd: there is no such field; did you mean required?",
        ),
        (CLEAN.replace("book", "[book]"), "line 6: expected.required[0].tool: it must be text."),
        (CLEAN.replace("안녕", "42"), "line 3: input: it must be text or a list; put it in quotes."),
        (CLEAN.replace("id: a\n", ""), "line 1: id: it is missing."),
        (CLEAN.replace("version: 1", "version: 2"), "line 1: version: it must be 1,"),
        (CLEAN + "input: again\n", "line 7: input: it is given twice"),
        (CLEAN + "---\n" + CLEAN, "line 8: a second document begins"),
        (CLEAN + "\tuser: x\n", "line 7: it is not YAML: look for a tab"),
        (
            CLEAN + "intent: !!python/object/apply:os.system [touch ran]\n",
            "line 7: intent: tags are not read",
        ),
        (CLEAN + "initial_state: &a [*a]\n", "line 7: initial_state[0]: aliases are not read"),
        (CLEAN + "initial_state: " + "[" * 60 + "]" * 60, "nests over 50 deep"),
        (
            CLEAN + "recordings:\n  - tool: book\n",
            "line 8: recordings[0]: it needs either a result or an error.",
        ),
        (CLEAN + "  outcomes:\n  - answer: {pattern: '('}\n", "line 8: expected.outcomes[0].answer.pattern"),
        (
            CLEAN + "  invariants:\n  - state_schema: {type: lst}\n",
            "line 8: expected.invariants[0].state_schema.type",
        ),
        (
            CLEAN + "  invariants:\n  - tool: book\n",
            "line 8: expected.invariants[0]: it needs one of at_most",
        ),
        (CLEAN + "  invariants:\n  - state_schema: {items: {max_items: 1}}\n", "no keyword 'max_items'"),
        ("", "line 1: it is empty"),
        ("#" * (4 * 2**20 + 1), "over 4 MiB"),
    ],
    ids=lambda value: value[:40] if value.startswith("line") else "",
)
def test_a_broken_case_names_its_file_line_and_field(text, message):
    with pytest.raises(TruecountError, match=r"^a\.yaml, .*" + re.escape(message)):
        case_files.parse(text.encode(), "a.yaml")
    assert not Path("ran").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(encoding):
    saved = f"---\n{CLEAN}---\n".replace("\n", "\r\n").encode(encoding)
    assert case_files.parse(saved, "").data == case_files.parse(CLEAN.encode(), "").data
    with pytest.raises(TruecountError, match="save it as UTF-8"):
        case_files.parse(CLEAN.encode("cp949"), "")


def test_bare_words_stay_text_and_any_data_comes_back_as_it_was():
    assert yaml_text.load("[NO, yes, 007, 2026-03-01, 12:30, 1e3, TRUE, ~]")[0] == [
        "NO",
        "yes",
        "007",
        "2026-03-01",
        "12:30",
        1000,
        True,
        None,
    ]
    chance = random.Random(1)
    pieces = [
        "",
        " ",
        "\n",
        "\r",
        "\t",
        "1e3",
        "null",
        "-",
        ": ",
        "#",
        "'",
        '"',
        "\x00",
        "\x85",
        "é",
        "😀",
        "*a",
        "!",
        "0",
    ]
    for _ in range(300):
        key, text = ("".join(chance.choices(pieces, k=chance.randrange(4))) for _ in range(2))
        data = {key: [text, 1e-7, 1e22, -3, None, False, {}]}
        assert yaml_text.load(yaml_text.dump(data))[0] == data


def test_no_id_is_a_path():
    ids = ["../../etc/x", "a", "A", "a/", "$(x)", "..", "예약", "x" * 200]
    names = {case_files.file_name(id) for id in ids}
    assert len(names) == len(ids)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{0,90}", name) for name in names)


def test_every_mistake_is_named_before_anything_is_spent(run):
    write("cases", BOOKING, id="same")
    write("cases", BOOKING, id="same")
    write("cases", input=[])
    result = run("run", "--offline", "--agent", "absent:agent")
    assert (result.code, len(result.err.splitlines()), Path("truecount-runs").exists()) == (2, 3, False)
    misspelt = write(
        "more",
        BOOKING,
        expected={
            "forbidden": [{"tool": "bok"}, {"tool": "book", "arguments": {"flite": 1, "flight": 7}}],
            "graders": ["absent"],
        },
    )
    result = run("run", misspelt, "--offline", *TOY, "absent:agent")
    assert re.search(
        r"line \d+: expected.graders\[0\].*\n.*forbidden\[0\].tool: .*it has book, search.*\n.*flite",
        result.err,
    )
    assert "arguments.flight: book does not take it: 7 is not of type 'string'" in result.err


def test_the_schema_and_the_docs_case(run, play):
    schema = json.loads(run("schema").out)
    Draft202012Validator.check_schema(schema)
    assert [
        name
        for name in schema["properties"] | schema["properties"]["expected"]["properties"]
        if f"`{name}`" not in DOC
    ] == []
    Path("doc.yaml").write_text(re.search(r"```yaml\n(.*?)```", DOC, re.S)[1])
    assert play("doc.yaml", *TOY[:2])["code"] == 0
    assert play("doc.yaml", *TOY, "toyworld.bookings:sound", "--layer", "interactive")["code"] == 0


def did(tool, error=None, heard="", state=None, **arguments):
    return {"tool": tool, "arguments": arguments, "error": error, "heard": heard, "state": state}


OUTCOMES = {
    "outcomes": [
        {"answer": {"contains": "Booked"}, "state": {"bookings": [{}]}},
        {"answer": {"pattern": "^Sorry"}, "state": {"bookings": []}},
    ]
}


@pytest.mark.parametrize(
    ("expected", "trajectory", "kinds"),
    [
        (OUTCOMES, {"answer": "booked!", "state": {"bookings": [{"id": 1}]}}, []),
        (OUTCOMES, {"answer": "Sorry.", "state": {"bookings": []}}, []),
        (OUTCOMES, {"answer": "Booked.", "state": {"bookings": []}}, ["inconsistent"]),
        (OUTCOMES, {"answer": "Hm.", "state": {"bookings": []}}, ["wrong_answer"]),
        (OUTCOMES, {"answer": "Hm.", "state": {"bookings": [{}, {}]}}, ["wrong_outcome"]),
        ({"outcomes": [{"answer": {"contains": "can't caf\xe9"}}]}, {"answer": "Can\u2019t cafe\u0301"}, []),
        ({"outcomes": [{"answer": {"equals": 4}}]}, {"answer": " 4.0\n"}, []),
        ({"outcomes": [{"answer": {"equals": 1}}]}, {"answer": "true"}, ["wrong_answer"]),
        ({"outcomes": [{"answer": {"never": ["Sales"]}}]}, {"answer": ""}, ["wrong_answer"]),
        ({"outcomes": [{"answer": {"schema": {"type": "array"}}}]}, {"answer": "["}, ["wrong_answer"]),
        (
            {"required": [{"tool": "a", "arguments": {"n": 1}}]},
            {"actions": [did("b"), did("a", n=1.0, m=2)]},
            [],
        ),
        ({"required": [{"tool": "a"}]}, {"actions": [did("a", "refused")]}, ["missing_action"]),
        ({"forbidden": [{"tool": "a"}]}, {"actions": [did("a", "refused")]}, ["forbidden_action"]),
        (
            {"invariants": [{"tool": "a", "at_most": 1}]},
            {"actions": [did("a", "lost"), did("a")]},
            ["invariant_broken"],
        ),
        (
            {"invariants": [{"tool": "a", "after": "b"}]},
            {"actions": [did("a"), did("b")]},
            ["invariant_broken"],
        ),
        (
            {"invariants": [{"tool": "a", "after_user_says": "yes"}]},
            {"actions": [did("a", heard="Yesterday")]},
            ["invariant_broken"],
        ),
        (
            {"invariants": [{"state_schema": {"minimum": 0}}]},
            {"actions": [did("a", state=-1)], "state": 0},
            ["invariant_broken"],
        ),
    ],
)
def test_what_is_expected(expected, trajectory, kinds):
    found = expectations.faults(expected, {"answer": "", "actions": [], "state": None} | trajectory)
    assert [kind for kind, _ in found] == kinds
