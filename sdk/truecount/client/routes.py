# Generated from the OpenAPI document by `make generate`. Do not edit.
"""A method for each route that takes no body."""

from typing import Literal, Unpack

from truecount import advice, answers, books
from truecount import loop as looping
from truecount.client import filters
from truecount.client.answer import Answer
from truecount.client.asking import Asking, segment


class Routes(Asking):
    def headline(self, **keywords: Unpack[filters.Headline]) -> Answer[answers.Headline]:
        """What a correct decision costs, wrong answers' spend included."""
        return self._ask("GET", "headline", keywords, shape="Headline")

    def breakdown(self, **keywords: Unpack[filters.Breakdown]) -> Answer[answers.Breakdown]:
        """The headline for each combination of the keys in `by`, such as model, type or day."""
        return self._ask("GET", "breakdown", keywords, shape="Breakdown")

    def correction(self, **keywords: Unpack[filters.Correction]) -> Answer[answers.Correction]:
        """The flattering figure beside the true one."""
        return self._ask("GET", "correction", keywords, shape="Correction")

    def agreement(self, **keywords: Unpack[filters.Agreement]) -> Answer[answers.Agreement]:
        """Which of two sources calls a decision correct, among the decisions that both have graded."""
        return self._ask("GET", "agreement", keywords, shape="Agreement")

    def spend(self, **keywords: Unpack[filters.Spend]) -> Answer[answers.Spend]:
        """Every call and dollar, counted once, and split by the keys in `by`. It needs no grade."""
        return self._ask("GET", "spend", keywords, shape="Spend")

    def runs(self, **keywords: Unpack[filters.Runs]) -> Answer[answers.Runs]:
        """A page of the agents' runs, graded or not, the dearest first."""
        return self._ask("GET", "runs", keywords, shape="Runs")

    def agent_run(self, id: str, **keywords: Unpack[filters.AgentRun]) -> Answer[answers.RunDetail]:
        """One agent's run with its calls and other costs, by its id, a trace id, a key or a conversation."""
        return self._ask("GET", f"runs/{segment('id', id)}", keywords, shape="RunDetail")

    def quality(self, **keywords: Unpack[filters.Quality]) -> Answer[answers.Quality]:
        """What keeps the numbers from being trusted, worst first, each with its cure."""
        return self._ask("GET", "quality", keywords, shape="Quality")

    def decisions(self, **keywords: Unpack[filters.Decisions]) -> Answer[answers.Decisions]:
        """A page of decisions, latest first."""
        return self._ask("GET", "decisions", keywords, shape="Decisions")

    def total(self, **keywords: Unpack[filters.Total]) -> Answer[answers.Total]:
        """How many decisions a list has on all its pages, and what they cost."""
        return self._ask("GET", "total", keywords, shape="Total")

    def decision(self, id: str, **keywords: Unpack[filters.Decision]) -> Answer[answers.DecisionDetail]:
        """One decision's calls, costs and grades, by its id, a response id, a key or a conversation."""
        return self._ask("GET", f"decisions/{segment('id', id)}", keywords, shape="DecisionDetail")

    def conversation(self, id: str, **keywords: Unpack[filters.Conversation]) -> Answer[answers.Conversation]:
        """What one decision was asked and answered, found as the decision is."""
        return self._ask("GET", f"content/{segment('id', id)}", keywords, shape="Conversation")

    def trace(self, id: str, **keywords: Unpack[filters.Trace]) -> Answer[answers.Trace]:
        """A trace's spans, with no content."""
        return self._ask("GET", f"traces/{segment('id', id)}", keywords, shape="Trace")

    def queries(self, **keywords: Unpack[filters.Queries]) -> Answer[answers.Queries]:
        """Every version of every query, with its SQL."""
        return self._ask("GET", "queries", keywords, shape="Queries")

    def query(self, name: str, **keywords: Unpack[filters.Query]) -> Answer[answers.QueryText]:
        """One query, with its SQL."""
        return self._ask("GET", f"queries/{segment('name', name)}", keywords, shape="QueryText")

    def filter_values(self, **keywords: Unpack[filters.FilterValues]) -> Answer[answers.KnownValues]:
        """The values that a filter has in the store."""
        return self._ask("GET", "values", keywords, shape="KnownValues")

    def views(self, **keywords: Unpack[filters.Views]) -> Answer[answers.Views]:
        """The public views, with their columns."""
        return self._ask("GET", "views", keywords, shape="Views")

    def proposals(self, **keywords: Unpack[filters.Proposals]) -> Answer[answers.Proposals]:
        """What a config file could say about the data that has arrived, and the text of such a file."""
        return self._ask("GET", "proposals", keywords, shape="Proposals")

    def config(self, **keywords: Unpack[filters.Config]) -> Answer[answers.ConfigStatus]:
        """Which config file the service reads, and whether it is in force."""
        return self._ask("GET", "config", keywords, shape="ConfigStatus")

    def graders(self, **keywords: Unpack[filters.Graders]) -> Answer[answers.Graders]:
        """How each SQL grader is doing, and the ready-made ones with their SQL."""
        return self._ask("GET", "graders", keywords, shape="Graders")

    def trials(self, **keywords: Unpack[filters.Trials]) -> Answer[advice.Trials]:
        """pass@k and pass^k over repeated trials of cases."""
        return self._ask("GET", "trials", keywords, shape="Trials")

    def compare(
        self, baseline: str, candidate: str, **keywords: Unpack[filters.Compare]
    ) -> Answer[advice.Comparison]:
        """Whether a candidate model, revision, run or period is better or worse than a baseline."""
        return self._ask(
            "GET", "compare", {"baseline": baseline, "candidate": candidate, **keywords}, shape="Comparison"
        )

    def gate(self, baseline: str, candidate: str, **keywords: Unpack[filters.Gate]) -> Answer[advice.Gate]:
        """Whether a candidate may be released."""
        return self._ask(
            "GET", "gate", {"baseline": baseline, "candidate": candidate, **keywords}, shape="Gate"
        )

    def routing(
        self, baseline: str | None = None, **keywords: Unpack[filters.Routing]
    ) -> Answer[advice.Routing]:
        """For each type of decision, the cheapest model that is good enough. Act only on a `switch`."""
        return self._ask("GET", "routing", {"baseline": baseline, **keywords}, shape="Routing")

    def cascades(self, **keywords: Unpack[filters.Cascades]) -> Answer[advice.Cascades]:
        """The orders in which to try models, behind a checker, that nothing beats on both rate and cost."""
        return self._ask("GET", "cascades", keywords, shape="Cascades")

    def judges(self, **keywords: Unpack[filters.Judges]) -> Answer[advice.Judges]:
        """How often each judge is wrong on each question, against proofs or a person's audit."""
        return self._ask("GET", "judges", keywords, shape="Judges")

    def audit_sample(self, **keywords: Unpack[filters.AuditSample]) -> Answer[advice.AuditSample]:
        """Questions that only a judge has answered, drawn at random for a person to audit."""
        return self._ask("GET", "judges/sample", keywords, shape="AuditSample")

    def drift(self, **keywords: Unpack[filters.Drift]) -> Answer[advice.Drift]:
        """What has changed lately, against an earlier window."""
        return self._ask("GET", "drift", keywords, shape="Drift")

    def explain(self, **keywords: Unpack[filters.Explain]) -> Answer[books.Explanation]:
        """Why the cost per correct decision changed between two periods, in effects that add up."""
        return self._ask("GET", "explain", keywords, shape="Explanation")

    def candidates(self, **keywords: Unpack[filters.Candidates]) -> Answer[looping.Candidates]:
        """Clusters of failures and of unusual decisions, those that most deserve a case first."""
        return self._ask("GET", "candidates", keywords, shape="Candidates")

    def candidate(self, id: str, **keywords: Unpack[filters.Candidate]) -> Answer[looping.Candidate]:
        """One candidate, or the one that it was merged into."""
        return self._ask("GET", f"candidates/{segment('id', id)}", keywords, shape="Candidate")

    def promote(self, id: str, **keywords: Unpack[filters.Promote]) -> Answer[looping.Promotion]:
        """Draft cases from a candidate, unless the suite has them. Saving each one's `text` is up to you."""
        return self._ask(
            "POST", f"candidates/{segment('id', id)}/promote", keywords, shape="Promotion", is_slow=True
        )

    def promoted_cases(self, id: str, **keywords: Unpack[filters.PromotedCases]) -> Answer[looping.Promotion]:
        """Draft a candidate's promoted cases again, each from the decision that it came from."""
        return self._ask(
            "GET", f"candidates/{segment('id', id)}/cases", keywords, shape="Promotion", is_slow=True
        )

    def review(
        self,
        id: str,
        action: Literal["dismiss", "merge", "override", "fixed", "reopen"],
        **keywords: Unpack[filters.Review],
    ) -> Answer[looping.Review]:
        """Dismiss a candidate, merge it, override its factors, mark its fix or reopen it."""
        return self._ask(
            "POST", f"candidates/{segment('id', id)}/review", {"action": action, **keywords}, shape="Review"
        )

    def reviews(self, **keywords: Unpack[filters.Reviews]) -> Answer[looping.Reviews]:
        """All that reviewers have done, latest first."""
        return self._ask("GET", "reviews", keywords, shape="Reviews")

    def suite(self, **keywords: Unpack[filters.Suite]) -> Answer[looping.SuiteHealth]:
        """The health of each case that has run, with advice."""
        return self._ask("GET", "suite", keywords, shape="SuiteHealth")

    def loop(self, **keywords: Unpack[filters.Loop]) -> Answer[looping.Loop]:
        """The loop's own measures, and each promoted cluster's rate before and after its fix."""
        return self._ask("GET", "loop", keywords, shape="Loop")

    def close_statement(
        self, period: str | None = None, **keywords: Unpack[filters.CloseStatement]
    ) -> Answer[books.Statement]:
        """Freeze a period's figures under a name, for good."""
        return self._ask(
            "POST", "statements", {"period": period, **keywords}, shape="Statement", is_slow=True
        )

    def statements(self, **keywords: Unpack[filters.Statements]) -> Answer[books.Statements]:
        """The statements that have been closed, latest first."""
        return self._ask("GET", "statements", keywords, shape="Statements")

    def statement(self, name: str, **keywords: Unpack[filters.Statement]) -> Answer[books.Statement]:
        """What a statement reported, what is true now, and the causes of the difference."""
        return self._ask(
            "GET", f"statements/{segment('name', name)}", keywords, shape="Statement", is_slow=True
        )

    def statement_decisions(
        self,
        name: str,
        cause: Literal["late_decisions", "late_grades", "regraded", "repriced", "reconfigured", "erased"],
        **keywords: Unpack[filters.StatementDecisions],
    ) -> Answer[books.ChangedDecisions]:
        """The decisions through which one cause has changed a statement's figures."""
        return self._ask(
            "GET",
            f"statements/{segment('name', name)}/decisions",
            {"cause": cause, **keywords},
            shape="ChangedDecisions",
            is_slow=True,
        )

    def bills(self, **keywords: Unpack[filters.Bills]) -> Answer[books.Bills]:
        """The imported bills, latest first."""
        return self._ask("GET", "bills", keywords, shape="Bills")

    def withdraw_bill(self, id: str, **keywords: Unpack[filters.WithdrawBill]) -> Answer[books.Bills]:
        """Take back an imported file. What it had replaced is in force again."""
        return self._ask("POST", f"bills/{segment('id', id)}/withdraw", keywords, shape="Bills")

    def reconciliation(self, **keywords: Unpack[filters.Reconciliation]) -> Answer[books.Reconciliation]:
        """Billed against counted, by day, provider and model, with the likely cause of each gap."""
        return self._ask("GET", "reconciliation", keywords, shape="Reconciliation")

    def unmatched_calls(self, **keywords: Unpack[filters.UnmatchedCalls]) -> Answer[books.UnmatchedCalls]:
        """Where a bill has response ids: the calls that only one side has, or whose costs differ."""
        return self._ask("GET", "reconciliation/calls", keywords, shape="UnmatchedCalls")

    def verify(self, **keywords: Unpack[filters.Verify]) -> Answer[answers.Verified]:
        """Start to recount from the raw rows alone, and to compare a period with the stored count."""
        return self._ask("POST", "admin/verify", keywords, shape="Verified")

    def verify_progress(self, **keywords: Unpack[filters.VerifyProgress]) -> Answer[answers.Verified]:
        """How far the verification has come, and then what differs."""
        return self._ask("GET", "admin/verify", keywords, shape="Verified")

    def rebuild(self, **keywords: Unpack[filters.Rebuild]) -> Answer[answers.Rebuild]:
        """Read the config file again, and start to recount history."""
        return self._ask("POST", "admin/rebuild", keywords, shape="Rebuild")

    def rebuild_progress(self, **keywords: Unpack[filters.RebuildProgress]) -> Answer[answers.Rebuild]:
        """How far a recount has come."""
        return self._ask("GET", "admin/rebuild", keywords, shape="Rebuild")

    def forget(self, **keywords: Unpack[filters.Forget]) -> Answer[answers.Forgotten]:
        """Start to erase one service, run, trace, key or label value for good, and say what goes."""
        return self._ask("POST", "admin/forget", keywords, shape="Forgotten", is_slow=True)

    def forget_progress(self, **keywords: Unpack[filters.ForgetProgress]) -> Answer[answers.Erasing]:
        """How far erasing has come."""
        return self._ask("GET", "admin/forget", keywords, shape="Erasing")

    def backup(self, name: str | None = None, **keywords: Unpack[filters.Backup]) -> Answer[answers.Backup]:
        """Back the store up into the service's folder of backups, and answer when that is done."""
        return self._ask("POST", "admin/backup", {"name": name, **keywords}, shape="Backup", is_slow=True)

    def restore(self, name: str, **keywords: Unpack[filters.Restore]) -> Answer[answers.Backup]:
        """Add a backup's data to the store, and answer when that is done."""
        return self._ask("POST", "admin/restore", {"name": name, **keywords}, shape="Backup", is_slow=True)
