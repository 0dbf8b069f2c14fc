"""Which attributes are proposed, and how the file says so. No store is needed."""

import json
import random
import re
import tomllib

import pytest

from truecount_analysis.redaction.stand_ins import Redactor
from truecount_api.answers.setup import attributes, file_text, names, sightings
from truecount_api.server import config_file
from truecount_queries.reports.setup.sample import Sampled


def span(trace, id, parent="", is_call=False, readable=(), content=(), resource=()):
    return Sampled(str(trace), id, parent, "s", id, 0, is_call, dict(readable), dict(content), dict(resource))


def runs(stated, where="readable", count=30):
    """Runs of one call. `stated` gives a run's attributes, from its number."""
    return [
        its
        for number in range(count)
        for its in (span(number, "run", **{where: stated(number)}), span(number, "call", "run", True))
    ]


def choose(sample, mapped=(), with_content=True):
    return attributes.choose(sightings.among(sample), dict(mapped), Redactor(), with_content=with_content)


def statuses(sample, **options):
    return {its["attribute"]: (its["use"], its["status"]) for its in choose(sample, **options).proposals}


@pytest.mark.parametrize(
    ("name", "use"),
    [
        *[
            (name, "key")
            for name in ("app.ticket", "ticketId", "zendesk.ticket-number", "CaseNumber", "order_id")
        ],
        *[(name, "key") for name in ("pull_request.number", "metadata.thread_id")],
        *[(name, "label.customer") for name in ("tenant.id", "orgId", "app.customer", "enduser.id")],
        *[(name, "decision_type") for name in ("app.intent", "useCase", "ticket.type", "task_type")],
        *[
            (name, None)
            for name in ("thread.id", "cloud.account.id", "customer.email", "sort.order", "showcase")
        ],
    ],
)
def test_what_a_name_suggests(name, use):
    sense = names.sense(name)
    assert (sense and sense.use) == use
    assert not use or re.search(names.WANTED.name, name)
    assert not use or re.search(names.WANTED.in_json, json.dumps(json.dumps({name: 1})))


def test_the_likeliest_of_each_use_is_mapped_and_its_rivals_are_suggested():
    sample = runs(
        lambda n: {"ticket": f"T{n}", "order_id": f"{n}", "tenant": f"t{n % 2}", "user.id": f"u{n}"}
    )
    assert statuses(sample) == {
        "ticket": ("key", "mapped"),
        "order_id": ("key", "suggested"),
        "tenant": ("label.customer", "mapped"),
        "user.id": ("label.customer", "suggested"),
    }


def test_each_service_gets_its_own_key_and_a_copy_is_not_proposed():
    sample = runs(lambda n: {"ticket": f"T{n}", "copy.ticket": f"T{n}"} if n % 2 else {"claim_no": f"{n}"})
    assert statuses(sample) == {"ticket": ("key", "mapped"), "claim_no": ("key", "mapped")}


def test_a_key_is_known_by_its_values_only_if_they_vary():
    assert statuses(runs(lambda n: {"app.ref": f"OPS-{n}", "charset": "UTF-8"})) == {
        "app.ref": ("key", "mapped")
    }


def test_values_that_do_not_fit_a_use_are_only_suggested():
    assert statuses(runs(lambda n: {"ticket": "same", "intent": f"i{n}", "has_ticket": "true"})) == {
        "ticket": ("key", "suggested"),
        "intent": ("decision_type", "suggested"),
    }


def test_a_key_that_would_hide_calls_is_not_mapped_and_one_beside_them_needs_a_scope():
    run = [span(1, "run"), span(1, "first", "run", True)]
    ticket = {"ticket": "T1"}
    assert statuses([*run, span(1, "last", "run", True, ticket)]) == {"ticket": ("key", "suggested")}
    beside = [*run, span(1, "lookup", "run", False, ticket)]
    assert (statuses(beside), choose(beside).needs_episode_scope) == ({"ticket": ("key", "mapped")}, True)
    assert not choose(runs(lambda n: {"ticket": f"T{n}"})).needs_episode_scope


def test_a_key_never_takes_calls_from_a_conversation_of_its_value():
    sample = [*runs(lambda _: {"session.id": "T1"}, count=1), span(0, "tool", "run", False, {"ticket": "T1"})]
    assert statuses(sample) == {"session.id": ("key", "read")}


def test_a_resource_gives_a_label_but_no_key():
    sample = runs(lambda _: {"tenant": "acme", "ticket": "T1"}, "resource", count=2)
    assert statuses(sample) == {"tenant": ("label.customer", "mapped")}


@pytest.mark.parametrize(
    ("attribute", "inside"),
    [
        ("metadata", {"customer": "Jane Doe"}),
        ("metadata", {"customer_id": "jane@example.com"}),
        ("metadata", {"customer": "415-555-2671"}),
        ("metadata", {"user": "jane"}),
        ("metadata", {"customer_name": "Jane"}),
        ("metadata", {"ticket": "Jane cannot sign in"}),
        ("metadata", {"jane": {"ticket": "Jane cannot sign in"}}),
        ("input.value", {"ticket_id": "jane1"}),
        ("gen_ai.tool.call.arguments", {"customer": "jane1"}),
    ],
)
def test_what_may_be_private_is_not_mapped_and_a_reader_sees_none_of_it(attribute, inside):
    sample = runs(lambda _: {attribute: json.dumps(inside)}, "content", count=2)
    [proposal] = choose(sample).proposals
    assert (proposal["status"], len(proposal["examples"])) == ("suggested", 1)
    assert not re.search("jane@|2671", proposal["examples"][0])
    for_a_reader = choose(sample, with_content=False)
    assert for_a_reader.withheld
    assert not re.search("(?i)jane|2671", str(for_a_reader.proposals))


def test_the_file_reads_back_whatever_the_data_holds(tmp_path):
    rng = random.Random(16)

    def text():
        return "".join(rng.choices('ab"\\\n\r\x00\x7f\u2028\U000e0001#=[]é.\t', k=rng.randint(1, 12))) + "x"

    for _ in range(100):
        in_force = {f"a{text()}": f"label.a{text()}", "case": "key", "app.task": "case"}
        chosen = choose(runs(lambda _: {"app.ticket": text(), "tenant": text()}, count=3), in_force)
        undecided = {"evaluation": text(), "without_source": 1, "scores": 1, "lowest": 0, "highest": 2}
        written = file_text.config_text(3, chosen.proposals, [undecided | {"words": [text()]}], [])
        assert list(tomllib.loads(written)) == ["attributes"]
        (tmp_path / "c.toml").write_text(written)
        expected = in_force | {"app.ticket": "key", "tenant": "label.customer"}
        assert config_file.load(tmp_path / "c.toml").attributes == expected
