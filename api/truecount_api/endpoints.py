"""Every route of the API. REST and MCP are made from this table, and the client from REST's OpenAPI document.

A route's parameters and its answer's shape are those in its function's signature. The function takes the
service, and by name any of: the path's parts, `asked` for the query's parameters, `body`, and `with_content`,
which says whether the caller may see content.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import Field, create_model

from truecount_api.answers import audits, counts, other_tools, outcomes, quality, receipts, values
from truecount_api.answers.admin import prices, rebuild, upkeep
from truecount_api.answers.advice import cascades, comparison, drift, gate, judges, routing, trials
from truecount_api.answers.books.bills import imports, reconciliation, unmatched
from truecount_api.answers.books.explain import explanation
from truecount_api.answers.books.statements import closing, restating
from truecount_api.answers.content import conversation
from truecount_api.answers.decisions import listing, lists
from truecount_api.answers.envelope import Answer
from truecount_api.answers.graders import configured, preview, standing
from truecount_api.answers.loop import candidates, measures, promotion, reviews, suite
from truecount_api.answers.parameters import Parameters
from truecount_api.answers.selections import of_advice, of_counts, of_explanation, of_loop, of_spend
from truecount_api.answers.selections.filters import Selections
from truecount_api.answers.setup import config_state, proposals
from truecount_api.answers.spend import runs, splits
from truecount_api.server.access import Role
from truecount_api.server.service import Service
from truecount_ingest.otlp.signals import MAX_BODY_BYTES

MIB = 2**20
_SELECTIONS = "Also give, for each figure, the filters that list the decisions behind it."


@dataclass(frozen=True)
class Endpoint:
    name: str  # of the client's method, and of the MCP tool
    route: str  # the method, and the path under /api/v1
    function: Callable[..., Answer[Any]]
    description: str
    role: Role = "read"
    max_body_bytes: int = 0
    media_types: tuple[str, ...] = ("application/json",)  # of the body
    is_slow: bool = False  # it may read the whole store, so the client waits longer
    positional: tuple[str, ...] = ()  # optional parameters that the client also takes by position
    behind: Callable[[Answer[Any]], Selections] | None = None  # with this, the route takes `selections`

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def path(self) -> str:
        return self.route.split()[1]

    @property
    def path_parts(self) -> list[str]:
        return re.findall(r"\{(\w+)", self.path)

    @cached_property
    def types(self) -> dict[str, Any]:
        """Of the function's arguments, and under `return`, of its answer."""
        types = {"asked": Parameters} | get_type_hints(self.function)
        if self.behind:
            flag = Field(False, description=_SELECTIONS, exclude=True)
            types["asked"] = create_model(self.name, __base__=types["asked"], selections=(bool, flag))
        return types

    def call(self, service: Service, **offered: Any) -> Answer[Any]:
        wanted = self.function.__annotations__
        of_config = config_state.caught_up(service, offered["asked"].wait)
        of_graders = standing.caught_up(service, offered["asked"].wait)
        found = self.function(service, **{name: value for name, value in offered.items() if name in wanted})
        found["warnings"] += of_config + of_graders
        if self.behind and offered["asked"].selections:
            found["selections"] = dict(self.behind(found))
        return found


# fmt: off
ENDPOINTS = (
    Endpoint("headline", "GET /headline", counts.headline,
        "What a correct decision costs, wrong answers' spend included.", behind=of_counts.headline),
    Endpoint("breakdown", "GET /breakdown", counts.breakdown,
        "The headline for each combination of the keys in `by`, such as model, type or day.",
        behind=of_counts.breakdown),
    Endpoint("correction", "GET /correction", counts.correction,
        "The flattering figure beside the true one.", behind=of_counts.correction),
    Endpoint("agreement", "GET /agreement", counts.agreement,
        "Which of two sources calls a decision correct, among the decisions that both have graded.",
        behind=of_counts.agreement),
    Endpoint("spend", "GET /spend", splits.spend,
        "Every call and dollar, counted once, and split by the keys in `by`. It needs no grade.",
        behind=of_spend.spend),
    Endpoint("runs", "GET /runs", runs.page,
        "A page of the agents' runs, graded or not, the dearest first."),
    Endpoint("agent_run", "GET /runs/{id:path}", runs.explain,
        "One agent's run with its calls and other costs, by its id, a trace id, a key or a conversation."),
    Endpoint("quality", "GET /quality", quality.quality,
        "What keeps the numbers from being trusted, worst first, each with its cure."),
    Endpoint("decisions", "GET /decisions", lists.page,
        "A page of decisions, latest first."),
    Endpoint("total", "GET /total", lists.total,
        "How many decisions a list has on all its pages, and what they cost."),
    Endpoint("decision", "GET /decisions/{id:path}", listing.explain,
        "One decision's calls, costs and grades, by its id, a response id, a key or a conversation."),
    Endpoint("conversation", "GET /content/{id:path}", conversation.conversation,
        "What one decision was asked and answered, found as the decision is.", "admin"),
    Endpoint("trace", "GET /traces/{id}", listing.trace,
        "A trace's spans, with no content."),
    Endpoint("queries", "GET /queries", receipts.queries,
        "Every version of every query, with its SQL."),
    Endpoint("query", "GET /queries/{name}", receipts.query,
        "One query, with its SQL."),
    Endpoint("filter_values", "GET /values", values.values,
        "The values that a filter has in the store."),
    Endpoint("views", "GET /views", audits.views,
        "The public views, with their columns."),
    Endpoint("proposals", "GET /proposals", proposals.proposals,
        "What a config file could say about the data that has arrived, and the text of such a file."),
    Endpoint("config", "GET /config", config_state.config,
        "Which config file the service reads, and whether it is in force."),
    Endpoint("sql", "POST /sql", audits.sql,
        "Run one SELECT over the public views.", max_body_bytes=MIB),
    Endpoint("import_grades", "POST /grades", outcomes.import_grades,
        "Store a file of outcomes.", "write", MAX_BODY_BYTES, outcomes.MEDIA_TYPES),
    Endpoint("import_exports", "POST /imports/{tool}", other_tools.import_exports,
        "Store what `langfuse`, `phoenix` or `langsmith` has exported.",
        "write", MAX_BODY_BYTES, is_slow=True),
    Endpoint("graders", "GET /graders", configured.graders,
        "How each SQL grader is doing, and the ready-made ones with their SQL."),
    Endpoint("test_grader", "POST /graders/test", preview.preview,
        "Show what an SQL grader would grade, with examples, and store nothing.", "admin", MIB, is_slow=True),

    Endpoint("trials", "GET /trials", trials.trials,
        "pass@k and pass^k over repeated trials of cases."),
    Endpoint("compare", "GET /compare", comparison.compare,
        "Whether a candidate model, revision, run or period is better or worse than a baseline.",
        behind=of_advice.compare),
    Endpoint("gate", "GET /gate", gate.gate,
        "Whether a candidate may be released."),
    Endpoint("routing", "GET /routing", routing.routing,
        "For each type of decision, the cheapest model that is good enough. Act only on a `switch`.",
        positional=("baseline",), behind=of_advice.routing),
    Endpoint("cascades", "GET /cascades", cascades.cascades,
        "The orders in which to try models, behind a checker, that nothing beats on both rate and cost."),
    Endpoint("judges", "GET /judges", judges.judges,
        "How often each judge is wrong on each question, against proofs or a person's audit.",
        behind=of_advice.judges),
    Endpoint("audit_sample", "GET /judges/sample", judges.sample,
        "Questions that only a judge has answered, drawn at random for a person to audit."),
    Endpoint("drift", "GET /drift", drift.drift,
        "What has changed lately, against an earlier window.", behind=of_advice.drift),
    Endpoint("explain", "GET /explain", explanation.explain,
        "Why the cost per correct decision changed between two periods, in effects that add up.",
        behind=of_explanation.explain),

    Endpoint("candidates", "GET /candidates", candidates.candidates,
        "Clusters of failures and of unusual decisions, those that most deserve a case first.",
        behind=of_loop.candidates),
    Endpoint("candidate", "GET /candidates/{id}", candidates.candidate,
        "One candidate, or the one that it was merged into.", behind=of_loop.candidate),
    # A draft holds content, so a reviewer needs the administrator's token.
    Endpoint("promote", "POST /candidates/{id}/promote", promotion.promote,
        "Draft cases from a candidate, unless the suite has them. Saving each one's `text` is up to you.",
        "admin", is_slow=True),
    Endpoint("promoted_cases", "GET /candidates/{id}/cases", promotion.promoted_cases,
        "Draft a candidate's promoted cases again, each from the decision that it came from.",
        "admin", is_slow=True),
    Endpoint("review", "POST /candidates/{id}/review", reviews.review,
        "Dismiss a candidate, merge it, override its factors, mark its fix or reopen it.", "admin"),
    Endpoint("reviews", "GET /reviews", reviews.reviews,
        "All that reviewers have done, latest first."),
    Endpoint("register_cases", "POST /cases", suite.register,
        "Register a run's cases, by their ids and digests.", "write", 8 * MIB),
    Endpoint("suite", "GET /suite", suite.suite,
        "The health of each case that has run, with advice.", behind=of_loop.suite),
    Endpoint("loop", "GET /loop", measures.loop,
        "The loop's own measures, and each promoted cluster's rate before and after its fix.",
        behind=of_loop.loop),

    Endpoint("close_statement", "POST /statements", closing.close,
        "Freeze a period's figures under a name, for good.", "admin", is_slow=True, positional=("period",)),
    Endpoint("statements", "GET /statements", restating.statements,
        "The statements that have been closed, latest first."),
    Endpoint("statement", "GET /statements/{name}", restating.statement,
        "What a statement reported, what is true now, and the causes of the difference.", is_slow=True),
    Endpoint("statement_decisions", "GET /statements/{name}/decisions", restating.decisions,
        "The decisions through which one cause has changed a statement's figures.", is_slow=True),
    Endpoint("import_bill", "POST /bills", imports.import_bill,
        "Store a provider's bill: an export, or a saved reply of its API.",
        "write", MAX_BODY_BYTES, ("text/csv", "application/json", "application/octet-stream"), is_slow=True),
    Endpoint("bills", "GET /bills", imports.bills,
        "The imported bills, latest first."),
    Endpoint("withdraw_bill", "POST /bills/{id}/withdraw", imports.withdraw,
        "Take back an imported file. What it had replaced is in force again.", "admin"),
    Endpoint("reconciliation", "GET /reconciliation", reconciliation.reconciliation,
        "Billed against counted, by day, provider and model, with the likely cause of each gap."),
    Endpoint("unmatched_calls", "GET /reconciliation/calls", unmatched.unmatched_calls,
        "Where a bill has response ids: the calls that only one side has, or whose costs differ."),

    Endpoint("verify", "POST /admin/verify", audits.start_verifying,
        "Start to recount from the raw rows alone, and to compare a period with the stored count.", "admin"),
    Endpoint("verify_progress", "GET /admin/verify", audits.verified,
        "How far the verification has come, and then what differs.", "admin"),
    Endpoint("rebuild", "POST /admin/rebuild", rebuild.start,
        "Read the config file again, and start to recount history.", "admin"),
    Endpoint("rebuild_progress", "GET /admin/rebuild", rebuild.progress,
        "How far a recount has come.", "admin"),
    Endpoint("update_prices", "POST /admin/prices", prices.update,
        "Take a price list in genai-prices' form, say which calls' costs it moves, and start to reprice.",
        "admin", 16 * MIB, is_slow=True),
    Endpoint("forget", "POST /admin/forget", upkeep.forget,
        "Start to erase one service, run, trace, key or label value for good, and say what goes.",
        "admin", is_slow=True),
    Endpoint("forget_progress", "GET /admin/forget", upkeep.erasing,
        "How far erasing has come.", "admin"),
    Endpoint("backup", "POST /admin/backup", upkeep.back_up,
        "Back the store up into the service's folder of backups, and answer when that is done.",
        "admin", is_slow=True, positional=("name",)),
    Endpoint("restore", "POST /admin/restore", upkeep.restore,
        "Add a backup's data to the store, and answer when that is done.", "admin", is_slow=True),
)
# fmt: on
