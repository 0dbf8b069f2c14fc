"""Seeded random traffic that reaches the corners of the counting rules.

It avoids only what the rules leave to a tie-break: records share an instant only where a rule says
which one wins, and differing copies of a span never end together.
"""

import random
from collections import defaultdict
from dataclasses import replace

from tests.support.records import ATTRIBUTES, PLACEHOLDERS, SECOND, Case

from .config import Config
from .reading import instant

CONFIG = Config(
    """
prices = "prices.csv"

[sources]
mapped = "reality"
tone = "ai_judge"

[thresholds]
stars = 3.5
seconds = { at_most = 1 }

[labels]
correct = ["Resolved"]
incorrect = ["reopened", "safe"]

[keys]
shared = [["intake", "worker"]]

[[void]]
grader_revision = "broken"

[[void]]
evaluation = "format"
from = "2026-03-06T07:45:00Z"
to = "2026-03-08T00:00:00Z"
""",
    """model,input_usd_per_mtok,output_usd_per_mtok,cache_read_usd_per_mtok,cache_write_usd_per_mtok,from
zz-heron,3,15,0.3,3.75,
zz-heron,2.5,10,0.25,3.125,2026-03-08
zz-heron-2026-01-15,4,16,,,
zz-finch,0.15,0.6,,,
zz-egret,1.1,4.4,0.275,,2026-03-07
zz-gratis,0,0,,,
""",
)
# Six days that hold a change of prices, a Monday and the start of New York's summer time.
FIRST_DAY = instant("2026-03-05")
DAYS = 6
MODELS = ["zz-heron"] * 4 + ["zz-finch"] * 4 + ["zz-egret", "zz-gratis", "zz-unlisted", "zz-finch-20260201"]
DESCRIPTIONS = {
    "decision_type": ["route", "refund", "triage"],
    "difficulty": ["easy", "hard"],
    "layer": ["online", "regression", "benchmark"],
    "run": ["run-1", "run-2"],
    "deployment": ["production", "staging"],
    "agent_revision": ["a1", "a2"],
    "environment_revision": ["e1", "e2"],
    "simulator_revision": ["s1", "s2"],
    "truecount.label.team": ["red", "blue"],
    "truecount.label.region": ["north", "south"],
}
OUTCOMES = [
    *[{"label": label} for label in ("correct", "correct", "PASS", "true", "Yes", "incorrect", "Fail", "no")],
    *[{"value": value} for value in (1, 1, 1.0, "1", "1.0", 0, 0.0, "0")],
    *[{"label": label} for label in ("resolved", "Reopened", "safe", "factual", "toxic", "y", "1", "0")],
    *[{"direction": "minimize", **its} for its in ({"value": 0}, {"value": 1}, {"label": "no"})],
    {"label": "false", "value": 1},
    {"label": "so-so", "value": 1},
    {"label": "so-so"},
    {"error": "timeout"},
    {"error": "timeout", "value": 0},
]
RATINGS = [{"value": 0.5}, {"value": 3.5}, {"value": 4, "direction": "minimize"}, {"label": "5"}]
ORIGINS = [
    *[{"source": "math"}] * 8,
    *[{"source": "reality"}] * 5,
    *[{"source": source} for source in ("MATH", "Reality", "ai_judge", "ai_judge", "human", "oracle")],
    *[{"evaluator_type": kind} for kind in ("deterministic", "llm_judge", "human")],
    {},
]


def scenarios(seed, count, *, shuffled=False):
    """Scenarios of every kind in turn, each under a service name that says which it is."""
    made = []
    for number in range(count):
        kind = random.Random(f"{seed} {number}").choice(KINDS) if shuffled else KINDS[number % len(KINDS)]
        scenario = Scenario(f"{seed}-{number}-{kind.__name__}")
        kind(scenario)
        scenario.damage()
        made.append(scenario)
    return made


def entangled(seed, count, names):
    """Scenarios whose ids and keys are drawn from one small pool, so that they meet each other's."""
    chance = random.Random(seed)
    pool = defaultdict(lambda: f"{seed}:{chance.randrange(names)}")
    records = [record for scenario in scenarios(seed, count, shuffled=True) for record in scenario.records]
    # Calls that state the same tokens leave their id one call's, and so make cache hits.
    alike = chance.random() < 0.6
    carriers = [carrier for record in records for carrier in (record, *getattr(record, "events", ()))]
    for stated in (carrier.attributes for carrier in carriers):
        for name in (ATTRIBUTES["id"], ATTRIBUTES["key"]):
            if stated.get(name, "").strip().lower() not in PLACEHOLDERS:
                stated[name] = pool[stated[name]]
        if alike:
            stated |= dict.fromkeys(stated.keys() & {ATTRIBUTES["input"], ATTRIBUTES["output"]}, 100)
    return records


class Scenario(Case):
    """A case whose records fill themselves in at random, each a little later than the one before."""

    def __init__(self, name):
        self.random = random.Random(name)
        super().__init__(name, FIRST_DAY + self.random.randrange(DAYS * 86400) * SECOND)
        self.names = 0
        self.now = 0
        self.resources = {}

    def chance(self, probability):
        return self.random.random() < probability

    def maybe(self, probability, value):
        return value if self.chance(probability) else None

    def pick(self, *choices):
        return self.random.choice(choices)

    def some(self, least, most):
        return range(self.random.randint(least, most))

    def tick(self):
        self.now += self.random.randint(1, 100_000 if self.chance(0.04) else 90) + 0.001
        return self.now

    def fresh(self, word):
        self.names += 1
        return f"{word}{self.names}"

    def dollars(self):
        return self.pick(0, *[round(self.random.uniform(0.0001, 0.2), places) for places in (4, 6, 9, 12)])

    def description(self, probability):
        return {name: self.maybe(probability, self.pick(*values)) for name, values in DESCRIPTIONS.items()}

    def resource(self, trace):
        if trace not in self.resources:
            service = self.pick(*[self.name] * 12, *[f"{self.name}+worker"] * 3, None)
            version = self.maybe(0.4, self.pick("1.0", "1.1"))
            self.resources[trace] = {"service": service, "version": version, **self.description(0.04)}
        return self.resources[trace]

    def usage(self):
        count = self.random.randint
        usage = {
            "model": self.maybe(0.92, self.pick(*MODELS)),
            "responder": self.maybe(0.2, self.pick("zz-heron-2026-01-15", "zz-finch-2026-02-01", "zz-other")),
            "input": self.maybe(
                0.93, self.pick(*[count(1, 4000)] * 25, str(count(1, 4000)), 120.0, 0, "n/a")
            ),
            "output": self.maybe(0.9, count(0, 900)),
            "cache_read": self.maybe(0.15, count(0, 2500)),
            "cache_write": self.maybe(0.08, count(0, 1000)),
        }
        if self.chance(0.25):
            usage["reasoning"] = self.maybe(0.7, count(1, 1200))
            if isinstance(usage["input"], int):
                cache, reasoning = (
                    (usage["cache_read"] or 0) + (usage["cache_write"] or 0),
                    usage["reasoning"] or 0,
                )
                beyond = self.pick(0, cache, reasoning, cache + reasoning, count(1, 500))
                usage["total"] = self.maybe(0.8, usage["input"] + (usage["output"] or 0) + beyond)
        usage["cache_write_1h"] = self.maybe(0.02, count(1, 500))
        usage["tier"] = self.maybe(0.06, self.pick("default", "Standard", "flex"))
        return {name: value for name, value in usage.items() if value is not None}

    def node(self, parent=None, word="span", *, trace=None, at=None, lasting=None, **attributes):
        """A span beneath `parent`, or a root: of `trace` if that is given, else of a new trace."""
        trace = parent.split("/")[0] if parent else trace or self.fresh("t")
        name = f"{trace}/{self.fresh(word)}"
        at = at or self.tick()
        end = at + (lasting or self.pick(0.5, 0.5, 30))
        self.span(name, parent, at=at, end=end, resource=self.resource(trace), **attributes)
        return name

    def plain(self, parent=None, **attributes):
        return self.node(parent, **self.description(0.06) | {"failed": self.chance(0.06)} | attributes)

    def tool(self, parent=None, **attributes):
        amount = self.pick(*[self.dollars()] * 15, "n/a")
        stated = self.pick({"cost": amount}, {"library_cost": self.dollars()}, {"added_cost": amount}, {})
        return self.node(parent, "tool", tool=self.pick("search", "book"), **stated | attributes)

    def agent(self, parent=None, **attributes):
        repeated = self.usage() if self.chance(0.4) else {}
        stated = {"op": self.pick("invoke_agent", "invoke_workflow"), "cost": self.maybe(0.2, self.dollars())}
        stated["failed"] = self.chance(0.1)
        return self.node(parent, "agent", **self.description(0.1) | repeated | stated | attributes)

    def call(self, parent=None, usage=None, **attributes):
        stated = {
            "op": self.maybe(0.85, self.pick("chat", "chat", "text_completion", "embeddings")),
            "cost": self.maybe(0.12, self.dollars()),
            "library_cost": self.maybe(0.15, self.dollars()),
            "failed": self.chance(0.03),
        }
        return self.node(
            parent, "call", **self.description(0.05) | (usage or self.usage()) | stated | attributes
        )

    def failure(self, parent=None, **attributes):
        stated = {"op": "chat", "model": self.pick(*MODELS), "input": self.maybe(0.3, 0), "error": "timeout"}
        return self.node(parent, "failure", failed=True, **stated | attributes)

    def opinion(self):
        """What a grade says, apart from what it is about."""
        evaluation = self.pick("exact", "exact", "exact", "format", "stars", "mapped", "tone", "seconds")
        # Scores other than 1 and 0 come seldom to `format`, so that it turns into a scale along the way.
        is_rated = self.chance({"stars": 0.5, "seconds": 0.5, "format": 0.01}.get(evaluation, 0))
        return {
            "evaluation": evaluation,
            **self.pick(*ORIGINS),
            **self.pick(*RATINGS if is_rated else OUTCOMES),
            "truecount.grade.outcome": self.maybe(0.04, self.pick("correct", "incorrect")),
            "added_cost": self.maybe(0.06, self.dollars()),
            "cost_kind": self.maybe(0.3, "human"),
            **self.description(0.05),
            "reason": self.maybe(0.5, self.pick("mismatch", "late", "fine")),
            "grader_id": self.maybe(0.5, self.pick("g1", "g2")),
            "evaluator_id": self.maybe(0.15, self.pick("g2", "g3")),
            "grader_revision": self.maybe(0.4, self.pick("r1", "r1", "r2", "r2", "broken")),
            "grader_cost": self.maybe(0.15, self.pick(0.001, 0.0025)),
            "cost": self.maybe(0.1, self.dollars()),
            "case": self.maybe(0.05, self.pick("c1", "c2")),
        }

    def grade(self, target, **attributes):
        """A grade that points at `target`, by any carrier and any way."""
        stated = self.opinion() | attributes
        at = self.tick()
        way = self.pick("event", "log", "child", "link", "passed on") if target else self.pick("log", "root")
        if way == "event":
            self.event(target, at=at, **stated)
        elif way == "log":
            self.logged(target, at, stated)
        elif way in ("child", "root"):
            self.node(target, "grade", at=at, **stated)
        elif way == "link":
            self.node(None, "grade", at=at, links=[target, *self.pick([], ["x/elsewhere"])], **stated)
        else:
            self.event(self.node(None, "grader", links=[target], grader=True), at=at, **stated)

    def grades(self, target, **attributes):
        for _ in self.some(1, 3):
            self.grade(target, **attributes)

    def logged(self, on, at, stated):
        log = self.log(on, at=at, resource=self.resource("logs"), **stated)
        if self.chance(0.2):
            log.time, log.observed = 0, log.time
        return log

    def damage(self):
        """Lose a few parents for good, and send a few spans also as they were before they finished."""
        parents = {span.parent for span in self.spans.values()}
        for span in self.spans.values():
            if span.ref in parents and self.chance(0.05):
                self.records.remove(span)
            elif self.chance(0.05):
                kept = {name: value for name, value in span.attributes.items() if self.chance(0.7)}
                kept |= {ATTRIBUTES["output"]: 5000} if ATTRIBUTES["output"] in kept else {}
                self.records.append(replace(span, end=span.end - 1000, attributes=kept, events=[]))


def graded_by_id(s):
    call = s.call(s.maybe(0.5, s.plain()), id="r")
    s.grades(s.pick(call, call, None), id="r")
    s.grade(s.maybe(0.5, s.plain()), id=s.pick("r", "r", "never-sent"))


def graded_from_above(s):
    top = s.pick(s.plain, s.agent)()
    s.call(s.pick(top, s.plain(top)), id=s.pick("r", None, "None", " NULL ", "undefined", ""))
    s.grades(top, id=s.pick(None, None, "null"))


def gradebook(s):
    """No call is traced: the grades alone say what was decided and what it cost."""
    top = s.plain()
    for _ in s.some(1, 3):
        id, usage, place = s.fresh("r"), s.usage(), s.pick(top, s.plain(top), None)
        s.grade(place, id=id, source="math", cost=s.maybe(0.7, s.dollars()), **usage)
        if s.chance(0.6):
            s.grade(s.pick(place, None, s.plain()), id=id, source="reality", **s.pick(usage, {}))
    if s.chance(0.3):
        s.grade(top)


def lone_call_takes_the_id(s):
    top = s.plain()
    if s.chance(0.3):
        s.failure(top)
    usage = s.usage()
    call = s.call(top, usage)
    s.grades(s.pick(top, call), id="r", **s.pick(usage, {}))
    s.grade(s.pick(top, None), id=s.pick("r", "r", "rival"))


def no_calls(s):
    step = s.plain(s.maybe(0.5, s.plain()))
    for _ in s.some(1, 3):
        s.grade(step, **s.pick(s.usage(), {"cost": s.dollars()}, {"decision_type": "route"}, {}))


def tree(s):
    def grow(parent, depth):
        for _ in s.some(1, 3):
            if depth and s.chance(0.5):
                branch = s.pick(s.agent, s.plain)(parent)
                grow(branch, depth - 1)
                if s.chance(0.6):
                    s.grades(branch, scope=s.maybe(0.1, "episode"))
            elif s.chance(0.15):
                s.failure(parent)
            else:
                id = s.maybe(0.7, s.fresh("r"))
                call = s.call(parent, id=id)
                if s.chance(0.6):
                    s.grades(call, id=s.maybe(0.6, id), scope=s.maybe(0.1, "episode"))

    root = s.pick(s.agent, s.agent, s.plain)()
    grow(root, 2)
    if s.chance(0.8):
        s.grades(root)


def outcome_names_the_last_call(s):
    root = s.pick(s.agent, s.plain)()
    inner = s.pick(s.agent, s.plain)(root)
    for _ in s.some(0, 2):
        s.call(s.pick(root, inner))
    if s.chance(0.3):
        s.call(trace=root.split("/")[0])
    last = s.call(inner, id="last")
    s.grade(last, id="last")
    s.grades(s.maybe(0.3, last), id="last", source="reality", scope="episode")


def wrapped(s):
    spans = [s.agent()]
    usage = s.usage()
    for depth in s.some(2, 3):
        if s.chance(0.2):
            spans.append(s.plain(spans[-1]))
        id = s.pick("r", "r", "r", None, None, "other")
        together = s.maybe(0.3, s.now) if depth == 1 else None
        spans.append(s.call(spans[-1], s.pick(usage, s.usage()), id=id, at=together))
    if s.chance(0.2):
        s.pick(s.call, s.failure)(spans[1])
    s.grades(s.pick(*spans), id=s.pick("r", None))


def doubled(s):
    """One response seen several times: by twins side by side, or fetched again in another trace."""
    usage, top = s.usage(), s.agent()
    tops = [top]
    s.call(top, usage, id="r", lasting=s.pick(1, 500))
    for _ in s.some(1, 2):
        tops.append(s.pick(top, s.agent()))
        s.call(tops[-1], s.pick(usage, usage, {"model": "zz-finch"}, usage | {"output": 901}), id="r")
        if s.chance(0.4):
            s.call(tops[-1])
    for top in dict.fromkeys(tops):
        s.grade(top, id=s.pick("r", None), scope=s.maybe(0.15, "episode"))


def replayed(s):
    """One run several times over, now and then with a call more or less."""
    ids = ["r", *(s.pick(None, None, s.fresh("r")) for _ in s.some(0, 3))]
    script = [{"usage": s.usage(), "id": id, "cost": None, "library_cost": None} for id in ids]
    trace, has_twins = s.maybe(0.2, "one"), s.chance(0.3)
    for _ in s.some(2, 4):
        top = s.pick(s.agent, s.agent, s.plain)(trace=trace)
        calls = [s.call(top, **step) for step in script[s.chance(0.15) :] or script]
        if has_twins:
            s.call(None, script[-1]["usage"], library="b", at=s.now + 0.01, lasting=0.2)
        if s.chance(0.15):
            s.pick(s.call, s.failure)(top)
        s.grade(s.pick(top, top, *calls), id=s.maybe(0.2, "r"), scope=s.maybe(0.15, "episode"))


def cached(s):
    """A cache serves one response to different runs, a grader's among them. A gateway sees some."""
    usage = s.usage()
    for _ in s.some(2, 5):
        top = s.pick(s.agent, s.agent, s.plain)(grader=s.maybe(0.1, True), key=s.maybe(0.2, "T"))
        hit = s.call(top, s.pick(usage, usage, usage, {"model": "zz-finch"}), id="r")
        if s.chance(0.25):
            s.call(None, usage, id="r", at=s.now + 0.0005)
        if s.chance(0.8):
            s.call(top, id=s.pick(s.fresh("r"), s.fresh("r"), None))
        s.grade(s.pick(top, top, hit), id=s.maybe(0.3, "r"), scope=s.maybe(0.15, "episode"))
    s.grade(None, **s.pick({"id": "r"}, {"key": "T"}), scope=s.maybe(0.3, "episode"))


def colliding(s):
    for _ in s.some(2, 3):
        top = s.pick(s.agent, s.plain)()
        calls = [s.call(top, id=s.pick("r", "r", "r", "s")) for _ in s.some(1, 2)]
        s.grades(s.pick(top, *calls), id="r", scope=s.maybe(0.15, "episode"))
    s.grade(None, id="r")


def colliding_in_grades(s):
    for _ in s.some(2, 3):
        top, usage = s.plain(), s.usage()
        if s.chance(0.3):
            s.call(top, usage)
        s.grade(top, id="r", source="math", **usage)
        if s.chance(0.5):
            s.grade(top, id="r", source="reality")


def failing(s):
    top = s.agent()
    failures = [s.failure(top, id=s.maybe(0.3, s.fresh("r"))) for _ in s.some(1, 2)]
    if s.chance(0.6):
        s.call(top)
    s.grades(s.pick(top, top, *failures))


def judged(s):
    top = s.agent()
    call = s.call(top, id="r")
    marks = s.pick(s.opinion(), {"grader": True}, {"op": "invoke_agent", "agent": "judge_output"})
    judge = s.node(s.pick(top, call), "judge", **marks | {"cost": None})
    thinking = s.call(s.pick(judge, s.plain(judge)), id=s.pick("j", "j", None))
    s.grade(s.pick(judge, thinking), id=s.pick("r", None), source="ai_judge", grader_cost=0.004)
    s.grades(top)
    if s.chance(0.2):
        s.grade(None, id="j")
    if s.chance(0.2):
        s.call(top, grader=True)


def batch_grader(s):
    targets = [s.call(s.maybe(0.5, s.agent()), id=s.fresh("r")) for _ in s.some(2, 4)]
    batch = s.node(None, "batch", grader=True)
    s.call(batch)
    for target in targets:
        grade = s.node(batch, "grade", links=[target], **s.opinion())
        if s.chance(0.5):
            s.call(grade)
        s.grade(target)


def relayed(s):
    """A pointer that graders pass from trace to trace: a short way, too far, or in a ring."""
    target = s.call(id="r")
    if s.chance(0.2):
        target = "ring/grader"
        s.span(target, at=s.tick(), links=[target], grader=True)
    for _ in range(s.pick(1, 2, 7, 8, 9)):
        target = s.node(None, "relay", links=[target], grader=True)
    s.grade(target, id=s.pick(None, None, "r"), grader_cost=None)


def ticket(s):
    """One ticket handled in several traces, and closed by grades that name only its key."""
    for _ in s.some(1, 3):
        root = s.pick(s.agent, s.plain)()
        holder = s.pick(s.agent, s.plain, s.call)(root, key=s.pick("T", "T", "T", "U"))
        for _ in s.some(0, 2):
            s.pick(s.call, s.call, s.call, s.failure)(s.pick(holder, holder, root))
        if s.chance(0.5):
            s.grade(s.pick(holder, root), key=s.maybe(0.3, "T"))
    about = {"key": "T", "key_service": s.pick(None, None, s.name, f"{s.name}+worker")}
    s.grades(s.maybe(0.3, s.plain()), **about, source="reality", scope=s.maybe(0.25, "episode"))
    s.grade(None, key=s.pick("T", "U", "nobody's"))


def regraded(s):
    call = s.call(id="r")
    said = s.opinion() | {"evaluation": "exact", "error": None, "value": None}
    for _ in s.some(1, 3):
        s.grade(call, **said | {"label": s.pick("pass", "fail")})
        if s.chance(0.4):
            at = s.tick()
            for label in ("pass", "fail"):
                s.logged(call, at, said | {"label": label})


def two_judges(s):
    call = s.call(id="r")
    s.grade(call, source="math")
    for _ in s.some(2, 4):
        s.grade(call, evaluation="tone", source=s.pick("ai_judge", "ai_judge", "human"))


def graded_in_place(s):
    """A call or an agent that carries its own grade, and events that lean on a grade span."""
    top = s.agent(**s.opinion() if s.chance(0.4) else {})
    s.call(top, id=s.maybe(0.5, "r"), **s.opinion() | {"op": "chat"})
    other = s.call(top, id="s")
    said = s.opinion() | {"id": "s", "label": None, "value": None}
    grade = s.node(other, "grade", **said)
    s.event(grade, at=s.tick(), evaluation=s.pick(said["evaluation"], "mapped"), value=s.pick(0, 1))


def ring_of_parents(s):
    ring = [f"ring/span{number}" for number in s.some(1, 4)]
    for name, parent in zip(ring, ring[1:] + ring[:1], strict=True):
        s.span(name, parent, at=s.tick(), resource=s.resource("ring"), **s.description(0.2))
    for name in ring:
        s.call(name)
    s.grades(s.pick(*ring))


def tangle(s):
    """Spans and grades with no plan, over a few ids and keys."""
    spans = [s.agent()]
    for _ in s.some(3, 8):
        parent = s.maybe(0.85, s.pick(*spans))
        make = s.pick(s.call, s.call, s.call, s.agent, s.plain, s.failure, s.tool)
        spans.append(make(parent, id=s.pick("a", "b", None, None, None), key=s.maybe(0.15, "T")))
    for _ in s.some(2, 5):
        s.grade(
            s.pick(*spans),
            id=s.pick("a", "b", "c", None, None, None),
            key=s.maybe(0.2, "T"),
            scope=s.maybe(0.15, "episode"),
        )


def agent_as_a_tool(s):
    top, usage = s.agent(), s.usage()
    lead = s.call(top, usage)
    between = s.pick(s.tool, s.tool, s.agent)(lead)
    for _ in s.some(1, 2):
        s.call(between, s.pick(usage, s.usage()))
    if s.chance(0.3):
        s.call(lead)
    s.grades(s.pick(top, lead, between))


def attempted(s):
    top = s.agent()
    routed = s.call(s.pick(top, s.call(top)), id=s.maybe(0.5, "r"))
    for _ in s.some(1, 3):
        s.failure(routed, input=s.maybe(0.1, 0))
    s.node(routed, "attempt", op="chat", id=s.maybe(0.1, "r"))
    s.grades(s.pick(top, routed), id=s.maybe(0.3, "r"))


def twinned(s):
    """Like calls, in turn or at once, each told of by up to three instrumentations and a log record."""
    usage, tops = s.usage(), [s.agent()]
    at, gap = s.tick(), s.pick(0.7, 0.7, 100, 400)
    for _ in s.some(1, 3):
        at, lasting, id = at + gap, s.pick(5, 5, 300, 9000) + s.random.random(), s.fresh("r")
        for depth, library in enumerate(s.random.sample(["a", "b", "c"], s.pick(1, 2, 2, 3))):
            tops.append(s.pick(tops[0], s.plain(), s.agent(input=None)))
            aliased = usage | {"model": "deployed", "responder": s.maybe(0.7, usage.get("model"))}
            its = s.pick(*[usage] * 5, aliased, aliased, usage | {"output": 901})
            when = {"at": at + depth / 7, "lasting": s.pick(*[lasting - depth / 3] * 5, 1.1, lasting + 1)}
            s.call(tops[-1], its, library=library, id=s.pick(None, None, id, s.fresh("r")), **when)
        for nth in s.some(0, 2):
            when = at + lasting + s.pick(0.1, 0.1, 4, 12) + nth / 3
            s.log(s.maybe(0.7, tops[-1]), at=when, resource=s.resource("logs"), library=f"log {nth}", **usage)
        if s.chance(0.3):
            s.tool(tops[-1])
    for top in s.random.sample(tops, 2):
        s.grade(top, id=s.maybe(0.2, id), scope=s.maybe(0.15, "episode"))


def recorded_by_hand(s):
    usage, blocks = s.usage(), [s.plain(decision_type="route")]
    for _ in s.some(1, 3):
        blocks.append(block := s.pick(blocks[-1], s.plain(blocks[-1])))
        id = s.fresh("r")
        if s.chance(0.8):
            s.call(s.pick(block, s.plain(block)), usage, library="a", id=s.maybe(0.6, id))
        if s.chance(0.8):
            s.call(block, usage | {"model": s.pick(*MODELS)}, library="truecount", id=s.maybe(0.3, id))
    s.grades(s.pick(*blocks))


def logged_calls(s):
    top, usage = s.agent(), s.usage()
    for _ in s.some(1, 3):
        on = s.pick(top, None, s.call(top, usage))
        s.log(on, at=s.tick(), resource=s.resource("logs"), id=s.maybe(0.4, s.fresh("r")), **usage)
    s.grades(top)


def other_costs(s):
    spans = [s.pick(s.agent, s.plain)()]
    for _ in s.some(2, 7):
        parent = s.pick(spans[0], *spans)
        make = s.pick(s.tool, s.tool, s.tool, s.call, s.call, s.failure, s.agent, s.plain)
        more = {} if make == s.tool else {"added_cost": s.maybe(0.25, s.dollars())}
        spans.append(make(parent, key=s.maybe(0.1, "T"), **more))
    for _ in s.some(1, 4):
        s.grade(s.pick(spans[0], *spans), added_cost=s.maybe(0.4, s.dollars()))
    s.grade(None, key="T", added_cost=4)


def stated_within(s):
    """Episodes that state their costs, inside others that may."""
    spans = [s.agent()]
    for _ in s.some(1, 3):
        spans.append(s.agent(s.pick(*spans), cost=s.maybe(0.7, s.dollars())))
        for _ in s.some(1, 3):
            s.call(spans[-1], cost=s.maybe(0.1, "n/a"))
    said = s.pick({}, {"source": "math", "label": "pass", "error": None})
    for span in spans:
        s.grade(span, **said)


def keys_of_services(s):
    services = ["intake", "worker", s.name, f"{s.name}+worker"]
    for _ in s.some(1, 3):
        s.resources[trace := s.fresh("t")] = {"service": s.pick(*services)}
        top = s.agent(trace=trace, **{s.pick("key", "key", "conversation"): "T"})
        s.call(top)
        if s.chance(0.3):
            s.resources[trace] = {"service": s.pick(*services)}
            s.call(top, key="T")
    for _ in s.some(1, 3):
        s.grade(
            None, **{s.pick("key", "key", "conversation"): "T"}, key_service=s.maybe(0.6, s.pick(*services))
        )


def conversation(s):
    for _ in s.some(1, 3):
        top = s.agent(conversation=s.maybe(0.6, "C"))
        for _ in s.some(1, 2):
            s.call(top, conversation=s.maybe(0.5, "C"))
        if s.chance(0.5):
            s.grade(top, conversation=s.maybe(0.3, "C"))
    s.grades(None, **{s.pick("key", "conversation"): "C"})


def whole_trace(s):
    """Grades that name a trace and no span. It has one root or several, and perhaps no call."""
    trace = s.fresh("t")
    for _ in s.some(1, 2):
        root = s.pick(s.agent, s.plain, s.call)(trace=trace, key=s.maybe(0.2, "T"))
        for _ in s.some(0, 2):
            s.pick(s.call, s.call, s.tool, s.failure)(root)
    if s.chance(0.5):
        s.grade(root)
    for _ in s.some(1, 3):
        log = s.logged(
            root, s.tick(), s.opinion() | {"key": s.maybe(0.1, "T"), "conversation": s.maybe(0.2, "C")}
        )
        log.on = log.on._replace(span="")


def crashing(s):
    for _ in s.some(1, 3):
        root = s.pick(s.agent, s.plain)(failed=s.chance(0.6), key="T")
        inner = s.pick(s.agent, s.plain)(root, failed=s.chance(0.5), case=s.maybe(0.3, "c1"))
        for _ in s.some(1, 3):
            s.pick(s.call, s.call, s.failure, s.tool)(s.pick(root, inner))
        if s.chance(0.4):
            s.grade(s.pick(root, inner))
    if s.chance(0.5):
        s.grade(None, key="T")


def caught(s):
    """Attempts and runs that fail beneath a root which ends well."""
    spans = [s.plain(failed=False)]
    for _ in s.some(1, 3):
        spans.append(inner := s.plain(spans[0], failed=s.chance(0.7), **s.pick({}, {}, s.usage())))
        for _ in s.some(1, 3):
            s.pick(s.call, s.failure)(inner)
    if s.chance(0.6):
        s.grade(s.pick(*spans))


def fallback(s):
    top = s.pick(s.agent, s.plain)(key="T")
    for _ in s.some(1, 2):
        s.pick(s.failure, s.failure, s.call)(top, op=s.pick("chat", "chat", "embeddings"))
    again = s.pick(top, top, s.agent(key="T"))
    calls = [s.call(again, id=id) for id in s.pick(["r"], ["r"], ["r", None])]
    s.grade(s.pick(again, again, calls[0]), id=s.maybe(0.4, "r"), scope=s.maybe(0.15, "episode"))
    s.grade(None, key=s.pick("T", "U"))


def twinned_judge(s):
    """A second instrumentation's span of a judge's call lies outside the judge's span."""
    top, usage = s.agent(), s.usage()
    s.call(top)
    judge = s.node(top, "judge", grader=True)
    s.call(judge, usage, library="a", id=s.maybe(0.4, "j"), lasting=30)
    at, library = s.now + s.pick(0.1, 0.1, 0.1, 40), s.pick("b", "b", "b", "a")
    s.call(s.pick(top, top, None), usage, library=library, id=s.maybe(0.6, "j"), at=at, lasting=5)
    s.now += 50
    s.tool(top)
    s.grades(top)


def twinned_tools(s):
    """Calls of one tool, in turn or at once, each told of by up to two instrumentations and the SDK."""
    block = s.plain()
    tops = [block, s.agent(block)]
    if s.chance(0.8):
        s.call(s.pick(*tops))
    at, gap = s.tick(), s.pick(0.7, 20)
    for _ in s.some(1, 3):
        at, id, top = at + gap, s.pick("again", s.fresh("c")), s.pick(*tops)
        for depth, library in enumerate(s.random.sample(["a", "b", "truecount"], s.pick(1, 2, 2, 3))):
            stated = {"tool": "search", "added_cost": s.dollars(), "cost_kind": s.maybe(0.1, "model")}
            stated |= {"library": library, "tool_call_id": s.maybe(0.5, id)}
            parent = block if library == "truecount" else s.pick(top, top, top, *tops)
            span = s.node(parent, "tool", at=at + depth / 9, lasting=s.pick(9, 9, 10) - depth, **stated)
            if s.chance(0.15):
                tops.append(s.agent(span))
    s.now = at + 1
    s.grades(s.pick(*tops))


def stray_tools(s):
    """Calls of one tool, in turn or at once, which further instrumentations put in traces of their own."""
    top, own = s.agent(key="T"), s.plain()
    if s.chance(0.8):
        s.call(top)
    at, gap = s.tick(), s.pick(0.3, 3, 20)
    for _ in s.some(1, 4):
        at, id = at + gap, s.pick("again", s.fresh("c"))
        for depth, library in enumerate(s.random.sample(["a", "a", "b", "c"], s.pick(2, 2, 3))):
            parent = top if library == "a" and s.chance(0.8) else s.pick(None, None, own)
            stated = {"tool": "search", "added_cost": s.pick(0.01, 0.01, s.dollars()), "library": library}
            when = {"at": at + depth * s.pick(0.11, 0.11, 2.3), "lasting": s.pick(9, 9, 10) - depth}
            s.node(parent, "tool", tool_call_id=s.maybe(0.4, id), key=s.maybe(0.2, "T"), **stated | when)
    s.now = at + 5
    s.grade(s.pick(top, top, own))
    s.grade(None, key="T")


def thrice_told(s):
    """Like calls that two instrumentations tell of in one trace, and others in another."""
    usage, tops = s.usage(), [s.agent(input=None), s.plain()]
    at = s.tick()
    for _ in s.some(1, 3):
        at, id = at + s.pick(0.7, 100), s.fresh("r")
        for depth, library in enumerate(s.random.sample(["a", "b", "c", "d"], s.pick(3, 3, 4))):
            when = {"at": at + depth / 7, "lasting": 5 - depth / 3}
            s.call(s.pick(*tops), usage, library=library, id=s.maybe(0.25, id), **when)
    s.now = at + 1
    s.grade(s.pick(*tops), id=s.maybe(0.2, id))


def imported(s):
    """A harness's log tells of calls that the agent's own service may have traced."""
    s.resources[trace := s.fresh("t")] = {"service": f"{s.name}+worker"}
    trial, run, usage = s.agent(trace=trace, input=None), s.plain(), s.usage()
    for _ in s.some(1, 3):
        named = {"truecount.traced.service": s.maybe(0.8, s.name)}
        s.call(trial, usage, library="import", lasting=200 + s.random.random(), **named)
        if s.chance(0.8):
            s.call(run, usage, library="a", id=s.maybe(0.5, s.fresh("r")))
    s.grade(trial)


def crashing_early(s):
    """Decisions that crash before any call: alone, in a batch, or ahead of another attempt."""
    spans = [s.pick(s.agent, s.plain)(failed=s.chance(0.5), key=s.maybe(0.3, "T"))]
    for _ in s.some(0, 3):
        stated = {"failed": s.chance(0.7), "decision_type": s.pick(None, "route", "route", "refund")}
        stated["case"] = s.pick(None, None, None, "c1", "c2")
        spans.append(s.pick(s.agent, s.plain)(s.pick(spans[0], *spans), **stated))
        if s.chance(0.3):
            s.call(s.pick(spans[0], spans[-1], spans[-1]), decision_type=s.maybe(0.3, "route"))
    if s.chance(0.5):
        s.grade(s.pick(*spans))
    if s.chance(0.3):
        s.call(s.agent(key="T"))
        s.grade(None, key="T")


def wrong_clocks(s):
    top = s.agent()
    call = s.call(top)
    if s.chance(0.5):
        s.spans[call].start = s.pick(0, 1_772_000_000)
    said = s.opinion() | {"evaluation": "exact", "error": None, "value": None}
    s.grade(top, **said | {"label": s.pick("pass", "fail")})
    said["label"] = s.pick("pass", "fail")
    wrong = s.pick(1_772_000_000, instant("2090-01-01"))
    if s.chance(0.5):
        s.event(top, at=s.tick(), **said).time = wrong
    else:
        s.log(top, at=s.tick(), **said).time = wrong


KINDS = [
    graded_by_id,
    graded_from_above,
    gradebook,
    lone_call_takes_the_id,
    no_calls,
    tree,
    outcome_names_the_last_call,
    wrapped,
    doubled,
    replayed,
    cached,
    colliding,
    colliding_in_grades,
    failing,
    judged,
    batch_grader,
    relayed,
    ticket,
    regraded,
    two_judges,
    graded_in_place,
    ring_of_parents,
    tangle,
    agent_as_a_tool,
    attempted,
    twinned,
    recorded_by_hand,
    logged_calls,
    other_costs,
    stated_within,
    keys_of_services,
    conversation,
    whole_trace,
    crashing,
    caught,
    fallback,
    twinned_judge,
    twinned_tools,
    wrong_clocks,
    stray_tools,
    thrice_told,
    imported,
    crashing_early,
]
