"""The blocks that record a decision, and a grader's work on it."""

import json
import time
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from types import TracebackType
from typing import Literal, Self, Unpack, get_args

from opentelemetry import context, trace
from opentelemetry.trace import Link, Span, SpanKind, StatusCode, TracerProvider

from truecount import arguments
from truecount.arguments import amount, text
from truecount.checkers import Checker, Result
from truecount.pricing.costs import CostKind, cost_attributes
from truecount.recording import crashes, references, tracing
from truecount.recording.content import messages_json
from truecount.recording.grades import Details, Source, grade_attributes
from truecount.recording.responses import response_attributes
from truecount.recording.tracing import Attributes
from truecount.recording.usage_attributes import NAMES, TIER

Layer = Literal["online", "contract", "regression", "interactive", "benchmark"]


class _Block:
    """A span that is current inside `with` or `async with`, so that instrumented calls fall beneath it."""

    def __init__(self, name: str, attributes: Attributes, tracer_provider: TracerProvider | None) -> None:
        self._name = name
        self._attributes = attributes
        self._tracer = tracing.tracer(tracer_provider)
        self._started: Span | None = None
        self._ended = False

    def __enter__(self) -> Self:
        if self._started is not None:
            raise arguments.invalid(f"`{self._name}` was entered twice. Make a new one for each block.")
        self._started = self._tracer.start_span(self._name, attributes=self._attributes)
        self._recorded = self._started.is_recording()
        self._next_call_start = time.time_ns()
        self._token = context.attach(trace.set_span_in_context(self._started))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        context.detach(self._token)
        if isinstance(error, Exception):
            # Only the type is recorded, since a message often quotes the prompt or the answer.
            self._span.set_attribute("error.type", type(error).__qualname__)
            self._span.set_status(StatusCode.ERROR)
        self._span.end()
        self._ended = True

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)

    def record_response(
        self,
        response: object = None,
        *,
        model: str | None = None,
        provider: str | None = None,
        response_id: str | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cached_tokens: int | None = None,
        service_tier: str | None = None,
        cost_usd: float | Decimal | None = None,
    ) -> None:
        """Record one call to a model. A call that another library instruments needs no recording.

        `response` is a provider's response, of which only the id, model, tier and
        usage are read. The keywords add to it or override it. `input_tokens` includes the cached.
        """
        attributes: Attributes = {"gen_ai.operation.name": "chat", **response_attributes(response)}
        for attribute, check, name, value in (
            ("gen_ai.request.model", arguments.text, "model", model),
            ("gen_ai.provider.name", arguments.text, "provider", provider),
            ("gen_ai.response.id", arguments.text, "response_id", response_id or None),
            (NAMES["input"], arguments.count, "input_tokens", input_tokens),
            (NAMES["output"], arguments.count, "output_tokens", output_tokens),
            (NAMES["cache_read"], arguments.count, "cached_tokens", cached_tokens),
            (TIER, arguments.text, "service_tier", service_tier),
            ("augmentloop.cost.usd", arguments.amount, "cost_usd", cost_usd),
        ):
            if value is not None:
                attributes[attribute] = check(name, value)
        name = f"chat {model or attributes.get('gen_ai.response.model', '')}".strip()
        parent = trace.set_span_in_context(self._span)
        # Calls must not overlap in time, or two that a server gave one id would be taken for copies.
        start = self._next_call_start
        end = max(start, time.time_ns())
        self._next_call_start = end + 1
        self._tracer.start_span(name, parent, SpanKind.CLIENT, attributes, start_time=start).end(end)

    @property
    def _span(self) -> Span:
        if self._started is None:
            raise arguments.invalid(f"`{self._name}` has not begun. Enter it by `with` or `async with`.")
        return self._started


class Grading(_Block):
    """A grader's own work. Made by `truecount.grading`."""


class Decision(_Block):
    """One decision: the calls made inside its block, and their grades. Made by `truecount.decision`."""

    def __init__(
        self, type: str, attributes: Attributes, tracer_provider: TracerProvider | None, grade_crashes: bool
    ) -> None:
        super().__init__(f"decision {type}", attributes, tracer_provider)
        self._type = type
        self._grade_crashes = grade_crashes
        self._checks: Counter[str] = Counter()
        self._last_tool_start = 0  # keeps tool calls in order, even on a coarse clock

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is not None and not crashes.is_agents_fault(error):
            self._span.set_attribute("truecount.cut_off", True)
        elif error is not None and self._grade_crashes:
            # The crash has its own evaluation name, so that it replaces no grade given before the exception.
            reason = type(error).__qualname__
            self.grade(
                "decision.completed", False, source="math", grader="truecount", revision=1, reason=reason
            )
        super().__exit__(kind, error, traceback)

    @property
    def reference(self) -> str:
        """Text to store beside your own record, by which `outcome` finds this decision later."""
        span = self._span.get_span_context()
        # With tracing off, the "span" is only an echo of whichever span was current.
        return references.write(span if self._recorded else trace.INVALID_SPAN_CONTEXT, self._type)

    def record_cost(self, usd: float | Decimal) -> None:
        """State what the decision's calls cost in all, in place of their sum."""
        self._state("augmentloop.cost.usd", arguments.amount("usd", usd))

    def add_cost(self, usd: float | Decimal, kind: CostKind = "other", name: str | None = None) -> None:
        """Add a cost that is no call's, such as a sandbox's or a person's, inside the block or after it."""
        attributes = cost_attributes(amount("usd", usd), kind, name)
        parent = trace.set_span_in_context(self._span)
        self._tracer.start_span(f"cost {name or kind}", parent, attributes=attributes).end()

    def record_content(self, *, prompt: object = None, answer: object = None) -> None:
        """Record the prompt (text or chat messages) and the answer."""
        if prompt is not None:
            self._state("gen_ai.input.messages", messages_json(prompt, "user"))
        if answer is not None:
            self._state("gen_ai.output.messages", messages_json(answer, "assistant"))

    def record_state(self, state: object) -> None:
        """Record the state that the tools will act on, as JSON, so that a case can begin from it."""
        self._state("truecount.state.initial", json.dumps(state, default=str))

    def record_tool(
        self,
        name: str,
        arguments: Mapping[str, object] | None = None,
        *,
        result: object = None,
        error: object = None,
        cost_usd: float | Decimal | None = None,
    ) -> None:
        """Record one tool call. With no `arguments`, only its name is sent, and whether it failed."""
        attributes: Attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": text("name", name),
        }
        if cost_usd is not None:
            attributes |= cost_attributes(amount("cost_usd", cost_usd), "tool")
        if arguments is not None:
            attributes["gen_ai.tool.call.arguments"] = json.dumps(dict(arguments), default=str)
            if error is None:
                attributes["gen_ai.tool.call.result"] = json.dumps(result, default=str)
        if isinstance(error, BaseException):
            attributes["error.type"] = type(error).__qualname__
        start = self._last_tool_start = max(self._last_tool_start + 1, time.time_ns())
        parent = trace.set_span_in_context(self._span)
        span = self._tracer.start_span(
            f"execute_tool {name}", parent, attributes=attributes, start_time=start
        )
        if error is not None:
            span.set_status(StatusCode.ERROR, None if arguments is None else str(error))
        span.end(start)

    def grade(
        self, name: str, correct: bool | None = None, *, source: Source, **details: Unpack[Details]
    ) -> None:
        """Grade the decision, inside its block or after it. A later grade of that name and source wins."""
        self._start_grade(name, grade_attributes(name, correct, source, details)).end()

    def check(self, checker: Checker, answer: object, *, name: str | None = None) -> Result:
        """Run a checker on the answer, and record the result as a `math` grade.

        `name` defaults to the checker's id, numbered from its second use, so that a check of one
        field never supersedes the check of another.
        """
        if not isinstance(checker, Checker):
            raise arguments.invalid("check takes a Checker first and the answer second.")
        if name is None:
            self._checks[checker.id] += 1
            uses = self._checks[checker.id]
            name = checker.id if uses == 1 else f"{checker.id}.{uses}"
        span = self._start_grade(name, {"gen_ai.evaluation.name": arguments.text("name", name)})
        # The span is current while the checker runs, so that any call it makes is grader spend.
        with trace.use_span(span, end_on_exit=True, record_exception=False, set_status_on_exception=False):
            result = checker(answer)
            details = Details(
                grader=checker.id, revision=checker.revision, reason=result.reason, error=result.error
            )
            span.set_attributes(grade_attributes(name, result.correct, "math", details))
        return result

    def _start_grade(self, name: str, attributes: Attributes) -> Span:
        # A response id is left out: it would narrow the grade to one call and hide the cost of the others.
        # The type makes this a decision even if none of its calls was recorded.
        return self._tracer.start_span(
            f"grade {name}",
            trace.set_span_in_context(self._span),
            attributes={"augmentloop.decision.type": self._type, **attributes},
            links=[Link(self._span.get_span_context())],
        )

    def _state(self, attribute: str, value: str | float) -> None:
        if self._ended:
            raise arguments.invalid("A decision's cost and content must be recorded inside its block.")
        self._span.set_attribute(attribute, value)


def decision(
    type: str,
    *,
    difficulty: str | None = None,
    key: str | int | None = None,
    conversation: str | int | None = None,
    case: str | int | None = None,
    trial: int | None = None,
    run: str | None = None,
    layer: Layer | None = None,
    revisions: Mapping[str, str | int] | None = None,
    labels: Mapping[str, str | int] | None = None,
    grade_crashes: bool = True,
    tracer_provider: TracerProvider | None = None,
) -> Decision:
    """A block, for `with` or `async with`, whose calls to models make one decision of this `type`.

    `key` is a ticket or order number that an outcome can name. `revisions` may give the `agent`,
    the `environment` and the `simulator`. The rest describe the decision, for filters and breakdowns.

    An exception that leaves the block grades the decision incorrect, unless it is a cancellation or a
    provider's outage, or `grade_crashes` is false.
    """
    type = arguments.text("type", type)
    attributes: Attributes = {"augmentloop.decision.type": type}
    for attribute, name, value in (
        ("augmentloop.decision.difficulty", "difficulty", difficulty),
        ("truecount.key", "key", key),
        ("gen_ai.conversation.id", "conversation", conversation),
        ("truecount.case.id", "case", case),
        ("truecount.run.id", "run", run),
    ):
        if value is not None:
            attributes[attribute] = arguments.text(name, value)
    if trial is not None:
        attributes["truecount.trial"] = arguments.count("trial", trial)
    if layer is not None:
        attributes["truecount.layer"] = arguments.choice("layer", layer, get_args(Layer))
    for part, revision in (revisions or {}).items():
        part = arguments.choice("A key of revisions", part, ("agent", "environment", "simulator"))
        attributes[f"truecount.revision.{part}"] = arguments.text(f"The {part}'s revision", revision)
    for label, value in (labels or {}).items():
        # Labels carry live data, where a missing value is no mistake.
        if value is not None and value != "":
            attributes[f"truecount.label.{arguments.text('A key of labels', label)}"] = str(value)
    return Decision(type, attributes, tracer_provider, grade_crashes)


def grading(grader: str, *, tracer_provider: TracerProvider | None = None) -> Grading:
    """A block, for `with` or `async with`, whose calls are a grader's spend and never a decision's."""
    grader = arguments.text("grader", grader)
    attributes: Attributes = {"truecount.grader": True, "truecount.grader.id": grader}
    return Grading(f"grading {grader}", attributes, tracer_provider)
