# Generated from the OpenAPI document by `make generate`. Do not edit.
"""The keywords that each route takes. The command line makes options of them.

Each keyword is written once. Those that several routes share are in a private class, named after the first.
"""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Literal, TypedDict

from truecount.client.keywords import Help, Values


class _Wait(TypedDict, total=False):
    wait: Annotated[
        float | None,
        Help(float, "NUMBER", "Seconds to wait for all that was acknowledged to be counted. Default: 2."),
    ]


class _Version(TypedDict, total=False):
    version: Annotated[int | None, Help(int, "NUMBER", "The query's version. Default: 1.")]


class _From(TypedDict, total=False):
    from_: Annotated[
        str | date | None, Help(str, "TIME", "Inclusive: RFC 3339, a date, or a time ago (`7d`).")
    ]


class _To(TypedDict, total=False):
    to: Annotated[str | date | None, Help(str, "TIME", "Exclusive, written like `from`.")]
    tz: Annotated[
        str | None,
        Help(str, "TEXT", "The IANA zone of dates, and of `hour`, `day`, `week` and `month`. Default: UTC."),
    ]


class _Service(TypedDict, total=False):
    service: Annotated[Values | None, Help(list, "TEXT", "Only this service.")]
    deployment: Annotated[Values | None, Help(list, "TEXT", "Only this deployment.")]
    model: Annotated[
        Values | None, Help(list, "TEXT", "Only this model. Several in one decision are `a + b`.")
    ]
    lead_model: Annotated[Values | None, Help(list, "TEXT", "Only work that this model led.")]
    decision_type: Annotated[Values | None, Help(list, "TEXT", "Only this type of decision.")]
    difficulty: Annotated[Values | None, Help(list, "TEXT", "Only this difficulty.")]
    layer: Annotated[
        Values | None, Help(list, "TEXT", "Only this layer, or `all`. Default: `online`, or all with `run`.")
    ]
    agent_revision: Annotated[Values | None, Help(list, "TEXT", "Only this revision of the agent.")]
    environment_revision: Annotated[
        Values | None, Help(list, "TEXT", "Only this revision of the environment.")
    ]
    simulator_revision: Annotated[
        Values | None, Help(list, "TEXT", "Only this revision of the simulated user.")
    ]
    run: Annotated[Values | None, Help(list, "TEXT", "Only this run of a suite.")]
    case: Annotated[Values | None, Help(list, "TEXT", "Only this case.")]
    trial: Annotated[Values | None, Help(list, "TEXT", "Only this trial.")]
    conversation: Annotated[Values | None, Help(list, "TEXT", "Only this conversation.")]
    labels: Annotated[
        Mapping[str, Values] | None, Help(dict, "KEY=VALUE", "Only decisions whose label KEY has this value.")
    ]


class _Evaluation(TypedDict, total=False):
    evaluation: Annotated[Values | None, Help(list, "TEXT", "Form verdicts from these evaluations alone.")]


class _Grader(TypedDict, total=False):
    grader: Annotated[Values | None, Help(list, "TEXT", "Form verdicts from these graders alone.")]


class _Reason(TypedDict, total=False):
    reason: Annotated[Values | None, Help(list, "TEXT", "Only verdicts with this reason.")]
    grader_revision: Annotated[
        Values | None, Help(list, "TEXT", "Only verdicts by this revision of their grader.")
    ]


class _Level(TypedDict, total=False):
    level: Annotated[
        Literal["outermost", "step"] | None,
        Help(
            str,
            "TEXT",
            "`step` counts the steps inside episodes. One of: outermost, step. Default: outermost.",
        ),
    ]


class _Source(TypedDict, total=False):
    source: Annotated[
        Literal["math", "reality", "provable"] | None,
        Help(str, "TEXT", "Who says that it was correct. Default: `math`. One of: math, reality, provable."),
    ]


class _Selections(TypedDict, total=False):
    selections: Annotated[
        bool | None,
        Help(bool, "TEXT", "Also give, for each figure, the filters that list the decisions behind it."),
    ]


class _By(TypedDict, total=False):
    by: Annotated[
        Values | None,
        Help(
            list,
            "TEXT",
            "Filters' names, `hour`, `day`, `week`, `month` or `label.KEY`. Default: decision_type,model.",
        ),
    ]


class _CallModel(TypedDict, total=False):
    call_model: Annotated[
        Values | None, Help(list, "TEXT", "Only calls to this model, whatever others their decision has.")
    ]
    agent: Annotated[
        Values | None, Help(list, "TEXT", "Only what this agent spent, without its named sub-agents.")
    ]
    tool: Annotated[
        Values | None, Help(list, "TEXT", "Only this tool's own costs, and the calls made inside it.")
    ]
    kind: Annotated[Values | None, Help(list, "TEXT", "Only costs of this kind: model, tool, human, other.")]
    crashed: Annotated[bool | None, Help(bool, "TEXT", "Only what crashed runs spent.")]
    looped: Annotated[bool | None, Help(bool, "TEXT", "Only what runs that looped spent.")]
    unpriced: Annotated[bool | None, Help(bool, "TEXT", "Only calls and other costs of unknown amount.")]
    cache_hit: Annotated[bool | None, Help(bool, "TEXT", "Only calls that a response cache answered.")]


class _Limit(TypedDict, total=False):
    limit: Annotated[int | None, Help(int, "NUMBER", "Rows in a page. Default: 50.")]


class _Cursor(TypedDict, total=False):
    cursor: Annotated[str | None, Help(str, "TEXT", "The last page's `next`.")]


class _SourceOfDecisions(TypedDict, total=False):
    source: Annotated[
        Literal["math", "reality", "provable", "ai_judge", "human", "unknown"] | None,
        Help(
            str,
            "TEXT",
            "Only decisions with a verdict from this source. One of: math, reality, provable, ai_judge,"
            " human, unknown.",
        ),
    ]
    verdict: Annotated[
        Literal["correct", "incorrect"] | None,
        Help(str, "TEXT", "That source's verdict. One of: correct, incorrect."),
    ]
    level: Annotated[
        Literal["outermost", "step", "all"] | None,
        Help(
            str,
            "TEXT",
            "Episodes, their steps, or both. Default: `outermost`, or `all` with `candidate`. One of: "
            "outermost, step, all.",
        ),
    ]
    cost: Annotated[
        Literal["known", "unknown"] | None,
        Help(str, "TEXT", "Only decisions whose cost is this. One of: known, unknown."),
    ]
    other_source: Annotated[
        Literal["math", "reality", "provable", "ai_judge", "human", "unknown"] | None,
        Help(
            str,
            "TEXT",
            "Only those that this source has graded too. One of: math, reality, provable, ai_judge, "
            "human, unknown.",
        ),
    ]
    other_verdict: Annotated[
        Literal["correct", "incorrect"] | None,
        Help(str, "TEXT", "The other source's verdict. One of: correct, incorrect."),
    ]
    candidate: Annotated[str | None, Help(str, "TEXT", "Only the decisions in this candidate's cluster.")]
    eligible: Annotated[
        bool | None, Help(bool, "TEXT", "With `candidate`: all that could have joined the cluster.")
    ]
    fix: Annotated[
        Literal["before", "after"] | None,
        Help(str, "TEXT", "With `candidate`: one side of its fix. One of: before, after."),
    ]
    question: Annotated[
        str | None, Help(str, "TEXT", "Only decisions on which a judge answered this evaluation.")
    ]
    judge: Annotated[str | None, Help(str, "TEXT", "With `question`: the judge. Default: one with no name.")]
    judge_revision: Annotated[str | None, Help(str, "TEXT", "With `question`: its revision. Default: none.")]
    judge_said: Annotated[
        Literal["correct", "incorrect"] | None,
        Help(str, "TEXT", "With `question`: the judge's answer. One of: correct, incorrect."),
    ]
    truth: Annotated[
        Literal["correct", "incorrect", "checked", "unchecked"] | None,
        Help(
            str,
            "TEXT",
            "With `question`: what the judge's answer is held against. One of: correct, incorrect, "
            "checked, unchecked.",
        ),
    ]
    against: Annotated[
        Literal["any", "math", "reality", "provable", "human"] | None,
        Help(
            str,
            "TEXT",
            "With `question`: who tells the truth. Default: `any`. One of: any, math, reality, "
            "provable, human.",
        ),
    ]
    correctness: Annotated[
        Values | None,
        Help(list, "TEXT", "With `question`: the evaluations that ask whether a decision is correct."),
    ]
    asks_correctness: Annotated[
        bool | None, Help(bool, "TEXT", "With `question`: it asks that, whatever its name.")
    ]


class _DryRun(TypedDict, total=False):
    dry_run: Annotated[bool | None, Help(bool, "TEXT", "Say what would match, and store nothing.")]


class _Margin(TypedDict, total=False):
    margin: Annotated[
        float | None,
        Help(float, "NUMBER", "The fall in the correct rate that is borne: 0.05 is 5 points. Default: 0.05."),
    ]
    method: Annotated[
        Literal["fixed_sample", "confidence_sequence"] | None,
        Help(
            str,
            "TEXT",
            "The test. Default: `confidence_sequence` on online data, else `fixed_sample`. One of: "
            "fixed_sample, confidence_sequence.",
        ),
    ]


class _ByOfCompare(TypedDict, total=False):
    by: Annotated[
        str | None,
        Help(
            str,
            "TEXT",
            "What differs: model, agent_revision, environment_revision, simulator_revision, "
            "grader_revision, run, period, service, deployment, lead_model, conversation or label.KEY. "
            "Default: model.",
        ),
    ]


class _WaitOfGate(TypedDict, total=False):
    wait: Annotated[
        float | None,
        Help(float, "NUMBER", "Seconds to wait for all that was sent to be counted. Default: 60."),
    ]


class _GraderOfJudges(TypedDict, total=False):
    grader: Annotated[Values | None, Help(list, "TEXT", "Only these judges.")]
    against: Annotated[
        Literal["any", "math", "reality", "provable", "human"] | None,
        Help(
            str,
            "TEXT",
            "The truth. `any` is a proof where there is one, else a person's audit. One of: any, math, "
            "reality, provable, human. Default: any.",
        ),
    ]
    correctness: Annotated[
        Values | None,
        Help(
            list,
            "TEXT",
            "The evaluations that ask whether a decision is correct, and so are held against any proof."
            " Default: those with names such as `correctness`, and a judge's only one.",
        ),
    ]


class _EvaluationOfCandidates(TypedDict, total=False):
    evaluation: Annotated[Values | None, Help(list, "TEXT", "Only the clusters of these evaluations.")]


class _Reviewer(TypedDict, total=False):
    reviewer: Annotated[str | None, Help(str, "TEXT", "Who does this, for the log.")]
    note: Annotated[str | None, Help(str, "TEXT", "Why, for the log.")]
    expect: Annotated[
        Literal["open", "promoted", "fixed", "reopened", "dismissed", "merged"] | None,
        Help(
            str,
            "TEXT",
            "Refuse unless the candidate still has this status. One of: open, promoted, fixed, "
            "reopened, dismissed, merged.",
        ),
    ]


class _Provider(TypedDict, total=False):
    provider: Annotated[
        Values | None, Help(list, "TEXT", "Only these providers' bills, such as `anthropic` or `aws`.")
    ]


class Headline(
    _Wait,
    _Version,
    _From,
    _To,
    _Service,
    _Evaluation,
    _Grader,
    _Reason,
    _Level,
    _Source,
    _Selections,
    total=False,
):
    """What a correct decision costs, wrong answers' spend included."""


class Breakdown(
    _Wait,
    _Version,
    _From,
    _To,
    _Service,
    _Evaluation,
    _Grader,
    _Reason,
    _Level,
    _Source,
    _Selections,
    _By,
    total=False,
):
    """The headline for each combination of the keys in `by`, such as model, type or day."""


class Correction(
    _Wait,
    _Version,
    _From,
    _To,
    _Service,
    _Evaluation,
    _Grader,
    _Reason,
    _Level,
    _Source,
    _Selections,
    total=False,
):
    """The flattering figure beside the true one."""


class Agreement(
    _Wait, _Version, _From, _To, _Service, _Evaluation, _Grader, _Reason, _Level, _Selections, total=False
):
    """Which of two sources calls a decision correct, among the decisions that both have graded."""

    a: Annotated[
        Literal["math", "reality", "provable", "ai_judge", "human", "unknown"] | None,
        Help(
            str,
            "TEXT",
            "One source, which may be an opinion. One of: math, reality, provable, ai_judge, human, "
            "unknown. Default: math.",
        ),
    ]
    b: Annotated[
        Literal["math", "reality", "provable", "ai_judge", "human", "unknown"] | None,
        Help(
            str,
            "TEXT",
            "The other source. One of: math, reality, provable, ai_judge, human, unknown. Default: reality.",
        ),
    ]


class Spend(
    _Wait, _Version, _From, _To, _Service, _Evaluation, _Grader, _Selections, _CallModel, total=False
):
    """Every call and dollar, counted once, and split by the keys in `by`. It needs no grade."""

    source: Annotated[
        Literal["math", "reality", "provable", "ai_judge", "human", "unknown"] | None,
        Help(
            str,
            "TEXT",
            "Count as graded only what this source has graded. One of: math, reality, provable, "
            "ai_judge, human, unknown.",
        ),
    ]
    by: Annotated[
        Values | None,
        Help(
            list,
            "TEXT",
            "Split it by `kind`, `agent`, `tool` or a breakdown's keys. `model` is each call's own.",
        ),
    ]
    limit: Annotated[
        int | None, Help(int, "NUMBER", "With `by`: only so many of the dearest rows, and the rest as one.")
    ]


class Runs(
    _Wait, _Version, _From, _To, _Service, _Evaluation, _Grader, _CallModel, _Limit, _Cursor, total=False
):
    """A page of the agents' runs, graded or not, the dearest first."""

    order: Annotated[
        Literal["dearest", "latest"] | None,
        Help(str, "TEXT", "Which runs come first. One of: dearest, latest. Default: dearest."),
    ]


class AgentRun(_Wait, _Version, total=False):
    """One agent's run with its calls and other costs, by its id, a trace id, a key or a conversation."""


class Quality(_Wait, _Version, _From, _To, _Service, _Evaluation, _Grader, total=False):
    """What keeps the numbers from being trusted, worst first, each with its cure."""


class Decisions(
    _Wait,
    _Version,
    _From,
    _To,
    _Service,
    _Evaluation,
    _Grader,
    _Reason,
    _Limit,
    _SourceOfDecisions,
    total=False,
):
    """A page of decisions, latest first."""

    cursor: Annotated[str | None, Help(str, "TEXT", "Another page's `next` or `previous`.")]


class Total(
    _Wait, _Version, _From, _To, _Service, _Evaluation, _Grader, _Reason, _SourceOfDecisions, total=False
):
    """How many decisions a list has on all its pages, and what they cost."""


class Decision(_Wait, _Version, total=False):
    """One decision's calls, costs and grades, by its id, a response id, a key or a conversation."""


class Conversation(_Wait, total=False):
    """What one decision was asked and answered, found as the decision is."""


class Trace(_Wait, _Version, total=False):
    """A trace's spans, with no content."""


class Queries(_Wait, total=False):
    """Every version of every query, with its SQL."""


class Query(_Wait, _Version, total=False):
    """One query, with its SQL."""


class FilterValues(_Wait, total=False):
    """The values that a filter has in the store."""

    of: Annotated[str | None, Help(str, "TEXT", "A filter's name, or `label.KEY`. Default: model.")]
    near: Annotated[
        str | None, Help(str, "TEXT", "Give this value alone if it is known, else those most like it.")
    ]


class Views(_Wait, total=False):
    """The public views, with their columns."""


class Proposals(_Wait, total=False):
    """What a config file could say about the data that has arrived, and the text of such a file."""


class Config(_Wait, total=False):
    """Which config file the service reads, and whether it is in force."""


class Sql(_Wait, total=False):
    """Run one SELECT over the public views."""


class ImportGrades(_DryRun, total=False):
    """Store a file of outcomes."""

    wait: Annotated[
        float | None,
        Help(float, "NUMBER", "Seconds to wait for earlier data before matching the rows. Default: 60."),
    ]
    tz: Annotated[str | None, Help(str, "TEXT", "The IANA zone of times that state none. Default UTC.")]
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        Help(str, "TEXT", "How to read a date such as 01/02/2026. One of: dmy, mdy."),
    ]
    sheet: Annotated[
        str | None, Help(str, "TEXT", "A workbook's sheet. Default: the only one with outcomes.")
    ]
    incorrect: Annotated[Values | None, Help(list, "TEXT", "A word that means incorrect, such as Escalated.")]
    correct: Annotated[Values | None, Help(list, "TEXT", "A word that means correct, such as Solved.")]
    columns: Annotated[
        Mapping[str, Values] | None,
        Help(dict, "KEY=VALUE", "Read the field KEY from the column of this name."),
    ]
    defaults: Annotated[
        Mapping[str, Values] | None,
        Help(dict, "KEY=VALUE", "Give the field KEY this value in rows that state none."),
    ]


class ImportExports(_DryRun, total=False):
    """Store what `langfuse`, `phoenix` or `langsmith` has exported."""

    wait: Annotated[
        float | None, Help(float, "NUMBER", "Seconds to wait for earlier data before matching. Default: 60.")
    ]
    withdraw: Annotated[
        bool | None, Help(bool, "TEXT", "Take back the scores in these files, and import nothing.")
    ]
    service: Annotated[
        str | None,
        Help(str, "TEXT", "The service of Langfuse's observations. Default: the one they name, or langfuse."),
    ]


class Graders(_Wait, total=False):
    """How each SQL grader is doing, and the ready-made ones with their SQL."""


class TestGrader(_Wait, _From, _To, total=False):
    """Show what an SQL grader would grade, with examples, and store nothing."""


class Trials(_Wait, _Version, _From, _To, _Service, _Evaluation, _Grader, _Reason, total=False):
    """pass@k and pass^k over repeated trials of cases."""

    source: Annotated[
        Literal["math", "reality", "provable", "ai_judge", "human", "unknown"] | None,
        Help(
            str,
            "TEXT",
            "Whose verdicts pass or fail a trial. One of: math, reality, provable, ai_judge, human, "
            "unknown. Default: math.",
        ),
    ]
    k: Annotated[int | None, Help(int, "NUMBER", "The largest k. Default: the most trials, up to 20.")]


class Compare(
    _Wait,
    _Version,
    _From,
    _To,
    _Service,
    _Evaluation,
    _Grader,
    _Reason,
    _Level,
    _Source,
    _Selections,
    _Margin,
    _ByOfCompare,
    total=False,
):
    """Whether a candidate model, revision, run or period is better or worse than a baseline."""


class Gate(
    _Version,
    _From,
    _To,
    _Service,
    _Evaluation,
    _Grader,
    _Reason,
    _Level,
    _Source,
    _Margin,
    _ByOfCompare,
    _WaitOfGate,
    total=False,
):
    """Whether a candidate may be released."""

    budget: Annotated[
        float | None, Help(float, "NUMBER", "The most that a correct decision may cost, in dollars.")
    ]
    max_cost_rise: Annotated[
        float | None,
        Help(
            float,
            "NUMBER",
            "The rise in cost per correct that is borne: 0.2 is 20%. With neither this nor `budget`, "
            "the gate closes if the cost has more than doubled.",
        ),
    ]
    any_cost: Annotated[
        bool | None, Help(bool, "TEXT", "Set no limit on cost, and let an unknown cost pass.")
    ]
    kind: Annotated[
        Literal["rate", "cases"] | None,
        Help(
            str,
            "TEXT",
            "What to gate on. Default: `cases` for a suite that is too small to judge a rate by. One "
            "of: rate, cases.",
        ),
    ]


class Routing(
    _Wait,
    _Version,
    _From,
    _To,
    _Service,
    _Evaluation,
    _Grader,
    _Reason,
    _Level,
    _Source,
    _Selections,
    _Margin,
    total=False,
):
    """For each type of decision, the cheapest model that is good enough. Act only on a `switch`."""


class Cascades(_Wait, _Version, _From, _To, _Service, _Evaluation, _Grader, _Reason, total=False):
    """The orders in which to try models, behind a checker, that nothing beats on both rate and cost."""

    level: Annotated[
        Literal["outermost"] | None,
        Help(str, "TEXT", "A cascade tries whole decisions again. Default: outermost."),
    ]
    source: Annotated[Literal["math"] | None, Help(str, "TEXT", "Only a checker can drive a cascade.")]
    false_pass_rate: Annotated[
        float | None, Help(float, "NUMBER", "The share of wrong answers that the checker passes at run time.")
    ]
    checker_cost: Annotated[
        float | None,
        Help(float, "NUMBER", "Dollars for one check. Default: what the checker is recorded to cost."),
    ]
    max_models: Annotated[int | None, Help(int, "NUMBER", "The most models in a cascade. Default: 3.")]
    min_cases: Annotated[
        int | None, Help(int, "NUMBER", "Weigh every model that leaves so many cases shared by all.")
    ]


class Judges(_Wait, _Version, _From, _To, _Service, _Evaluation, _Selections, _GraderOfJudges, total=False):
    """How often each judge is wrong on each question, against proofs or a person's audit."""


class AuditSample(_Wait, _Version, _From, _To, _Service, _Evaluation, _GraderOfJudges, total=False):
    """Questions that only a judge has answered, drawn at random for a person to audit."""

    size: Annotated[int | None, Help(int, "NUMBER", "Decisions in the sample. Default: 20.")]
    seed: Annotated[int | None, Help(int, "NUMBER", "The same seed draws the same sample.")]


class Drift(
    _Wait,
    _Version,
    _To,
    _Service,
    _Evaluation,
    _Grader,
    _Reason,
    _Level,
    _Source,
    _Selections,
    _By,
    total=False,
):
    """What has changed lately, against an earlier window."""

    from_: Annotated[str | date | None, Help(str, "TIME", "The recent window's start. Default: a week.")]
    reference_from: Annotated[
        str | date | None, Help(str, "TIME", "The reference's start. Default: four windows before its end.")
    ]
    reference_to: Annotated[str | date | None, Help(str, "TIME", "The reference's end. Default: `from`.")]


class Explain(
    _Wait, _Version, _To, _Service, _Evaluation, _Grader, _Reason, _Level, _Source, _Selections, total=False
):
    """Why the cost per correct decision changed between two periods, in effects that add up."""

    from_: Annotated[str | date | None, Help(str, "TIME", "With `to`, another way to give `candidate`.")]
    baseline: Annotated[
        str | None,
        Help(
            str, "TEXT", "The first period: a month (2026-10) or FROM..TO. Default: that before `candidate`."
        ),
    ]
    candidate: Annotated[
        str | None,
        Help(str, "TEXT", "The second period. Default: that after `baseline`, or else the last whole month."),
    ]
    by: Annotated[
        Values | None,
        Help(
            list, "TEXT", "What to slice by: a dimension or `label.KEY`. Default: the one that explains most."
        ),
    ]
    limit: Annotated[int | None, Help(int, "NUMBER", "Give only the slices that did most. Default: 100000.")]


class Candidates(
    _Wait, _Version, _From, _To, _Service, _Selections, _Cursor, _EvaluationOfCandidates, total=False
):
    """Clusters of failures and of unusual decisions, those that most deserve a case first."""

    queue: Annotated[
        Values | None,
        Help(
            list,
            "TEXT",
            "Only the clusters in one of these. One of: failure, negative_feedback, rare_path, "
            "cost_outlier, drift.",
        ),
    ]
    status: Annotated[
        Values | None,
        Help(
            list,
            "TEXT",
            "Only clusters with this status. One of: open, promoted, fixed, reopened, dismissed, all. "
            "Default: open,promoted,reopened.",
        ),
    ]
    limit: Annotated[int | None, Help(int, "NUMBER", "Rows in a page. Default: 20.")]


class Candidate(_Wait, _Version, _From, _To, _Service, _Selections, _EvaluationOfCandidates, total=False):
    """One candidate, or the one that it was merged into."""


class Promote(_Wait, _Reviewer, total=False):
    """Draft cases from a candidate, unless the suite has them. Saving each one's `text` is up to you."""

    cases: Annotated[
        int | None, Help(int, "NUMBER", "The most cases to draft, each from another example. Default: 1.")
    ]
    example: Annotated[str | None, Help(str, "TEXT", "Draft from the decision with this id.")]
    dry_run: Annotated[bool | None, Help(bool, "TEXT", "Draft, and store nothing.")]


class PromotedCases(_Wait, total=False):
    """Draft a candidate's promoted cases again, each from the decision that it came from."""


class Review(_Wait, _Reviewer, total=False):
    """Dismiss a candidate, merge it, override its factors, mark its fix or reopen it."""

    into: Annotated[str | None, Help(str, "TEXT", "For `merge`: the candidate that takes this one in.")]
    at: Annotated[str | date | None, Help(str, "TIME", "For `fixed`: when the fix went live. Default: now.")]
    agent_revision: Annotated[str | None, Help(str, "TEXT", "For `fixed`: it went live with this revision.")]
    impact: Annotated[
        float | None,
        Help(float, "NUMBER", "For `override`: this factor of the rank, in place of the computed one."),
    ]
    likelihood: Annotated[
        float | None,
        Help(float, "NUMBER", "For `override`: this factor of the rank, in place of the computed one."),
    ]
    reproducibility: Annotated[
        float | None,
        Help(float, "NUMBER", "For `override`: this factor of the rank, in place of the computed one."),
    ]
    coverage_gap: Annotated[
        float | None,
        Help(float, "NUMBER", "For `override`: this factor of the rank, in place of the computed one."),
    ]
    cost: Annotated[
        float | None,
        Help(float, "NUMBER", "For `override`: this factor of the rank, in place of the computed one."),
    ]


class Reviews(_Wait, total=False):
    """All that reviewers have done, latest first."""


class RegisterCases(_Wait, total=False):
    """Register a run's cases, by their ids and digests."""


class Suite(_Wait, _From, _To, _Selections, total=False):
    """The health of each case that has run, with advice."""


class Loop(_Wait, _From, _To, _Selections, total=False):
    """The loop's own measures, and each promoted cluster's rate before and after its fix."""


class CloseStatement(
    _Version, _From, _To, _Service, _Evaluation, _Grader, _Reason, _Level, _WaitOfGate, total=False
):
    """Freeze a period's figures under a name, for good."""

    by: Annotated[
        Values | None,
        Help(
            list,
            "TEXT",
            "Keys for separate breakdowns: `decision_type`, `model`, `service` or `label.KEY`. Default:"
            " type, model, and each label with few values.",
        ),
    ]
    source: Annotated[
        Literal["math", "reality", "provable"] | None,
        Help(
            str,
            "TEXT",
            "Who says that it was correct. Default: `math`, or `reality` if only that has verdicts. One"
            " of: math, reality, provable.",
        ),
    ]
    name: Annotated[str | None, Help(str, "TEXT", "The statement's name. Default: its period.")]


class Statements(_Wait, total=False):
    """The statements that have been closed, latest first."""


class Statement(_Wait, total=False):
    """What a statement reported, what is true now, and the causes of the difference."""

    by: Annotated[
        Values | None,
        Help(
            list,
            "TEXT",
            "Keys for separate breakdowns: `decision_type`, `model`, `service` or `label.KEY`. Default:"
            " those that it was closed with.",
        ),
    ]


class StatementDecisions(_Wait, _Limit, total=False):
    """The decisions through which one cause has changed a statement's figures."""

    cursor: Annotated[str | None, Help(str, "TEXT", "Another page's `next`.")]


class ImportBill(TypedDict, total=False):
    """Store a provider's bill: an export, or a saved reply of its API."""

    wait: Annotated[
        float | None, Help(float, "NUMBER", "Seconds to wait for earlier traces to be counted. Default: 30.")
    ]
    account: Annotated[
        str | None, Help(str, "TEXT", "A name for its account. Bills of different accounts add up.")
    ]
    keep_untraced: Annotated[
        bool | None, Help(bool, "TEXT", "Store it even if none of its days has a trace.")
    ]
    as_newest: Annotated[
        bool | None,
        Help(bool, "TEXT", "Let it replace earlier imports even if it looks older, or is unlike them."),
    ]
    dry_run: Annotated[bool | None, Help(bool, "TEXT", "Say what would be stored, and store nothing.")]


class Bills(_Wait, total=False):
    """The imported bills, latest first."""


class WithdrawBill(_Wait, total=False):
    """Take back an imported file. What it had replaced is in force again."""


class Reconciliation(_Wait, _Version, _From, _To, _Service, _Evaluation, _Grader, _Provider, total=False):
    """Billed against counted, by day, provider and model, with the likely cause of each gap."""


class UnmatchedCalls(_Wait, _From, _To, _Provider, total=False):
    """Where a bill has response ids: the calls that only one side has, or whose costs differ."""

    match: Annotated[
        Literal["billed_only", "counted_only", "other_cost"] | None,
        Help(
            str,
            "TEXT",
            "Only the calls that differ in this way. One of: billed_only, counted_only, other_cost.",
        ),
    ]
    limit: Annotated[
        int | None, Help(int, "NUMBER", "Only so many of the greatest differences. Default: 100.")
    ]


class Verify(_Wait, _From, _To, total=False):
    """Start to recount from the raw rows alone, and to compare a period with the stored count."""


class VerifyProgress(_Wait, total=False):
    """How far the verification has come, and then what differs."""


class Rebuild(_Wait, total=False):
    """Read the config file again, and start to recount history."""


class RebuildProgress(_Wait, total=False):
    """How far a recount has come."""


class UpdatePrices(_Wait, total=False):
    """Take a price list in genai-prices' form, say which calls' costs it moves, and start to reprice."""

    dry_run: Annotated[bool | None, Help(bool, "TEXT", "Say what would move, and change nothing.")]
    bundled: Annotated[
        bool | None, Help(bool, "TEXT", "Go back to the bundled list. The body is then empty.")
    ]


class Forget(TypedDict, total=False):
    """Start to erase one service, run, trace, key or label value for good, and say what goes."""

    wait: Annotated[
        float | None, Help(float, "NUMBER", "Seconds to wait for earlier data to be counted. Default: 60.")
    ]
    service: Annotated[Values | None, Help(list, "TEXT", "All that this service sent.")]
    run: Annotated[Values | None, Help(list, "TEXT", "All of this run.")]
    trace: Annotated[Values | None, Help(list, "TEXT", "This trace.")]
    key: Annotated[Values | None, Help(list, "TEXT", "All under this business key or conversation.")]
    dry_run: Annotated[bool | None, Help(bool, "TEXT", "Say what would go, and erase nothing.")]
    labels: Annotated[
        Mapping[str, Values] | None, Help(dict, "KEY=VALUE", "All whose label KEY has this value.")
    ]


class ForgetProgress(_Wait, total=False):
    """How far erasing has come."""


class Backup(_Wait, total=False):
    """Back the store up into the service's folder of backups, and answer when that is done."""


class Restore(_Wait, total=False):
    """Add a backup's data to the store, and answer when that is done."""
