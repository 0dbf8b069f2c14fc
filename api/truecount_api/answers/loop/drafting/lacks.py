"""What a draft says of its own gaps, and whether it can run in spite of them."""

from collections.abc import Iterator
from typing import NamedTuple

from truecount.words import counted
from truecount_analysis.triage import ranking
from truecount_api.answers.content import exchanges, switches, tools
from truecount_api.answers.content.json_text import is_cut
from truecount_api.answers.loop.drafting.expected import Expected
from truecount_api.answers.loop.drafting.transcripts import Transcript
from truecount_queries.reports.loop import content

_SCRUBBED = "[Scrubbed due to "
_MARKS_OF_A_CUT = ("anthropic.content.truncated", "truecount.dropped.attributes")


class Lack(NamedTuple):
    what: str
    stops_it: bool = False  # from running, or from telling a mended agent from a faulty one
    is_unrecorded: bool = False  # The library's switch for content would supply it.


def of(transcript: Transcript, expected: Expected, evaluation: str, source: str) -> list[Lack]:
    return [
        *_of_content(transcript),
        *_of_tools(transcript, expected),
        *_of_truth(transcript, expected, evaluation, source),
    ]


def to_turn_on(transcript: Transcript, lacks: list[Lack]) -> list[str]:
    read = transcript.content
    is_off = any(lack.is_unrecorded for lack in lacks) and not read.is_expired
    return switches.for_content(read.spans) if is_off else []


def _of_content(transcript: Transcript) -> Iterator[Lack]:
    read = transcript.content
    if read.is_expired:
        yield Lack("Its content, which has expired.")
    if not transcript.turns:
        yield Lack("The input (what the user said). The case cannot run without it.", True, True)
    if read.traces_left_out:
        limits = (
            f"{content.MAX_TRACES} traces, {content.MAX_SPANS:,} spans or {content.MAX_BYTES // 2**20} MiB"
        )
        yield Lack(f"{counted(read.traces_left_out, 'trace')} of its conversation, which is over {limits}.")
    if read.silent_traces and transcript.turns:
        what = f"The turns in {counted(read.silent_traces, 'trace')} of its conversation, with no content."
        yield Lack(what, is_unrecorded=True)
    stated = [span["attributes"] for span in read.spans]
    texts = [text for its in stated for text in (*exchanges.holders(its), *tools.holders(its))]
    if any(map(is_cut, texts)) or any(name in its for its in stated for name in _MARKS_OF_A_CUT):
        yield Lack(
            "The end of some content, which a limit seems to have cut off. Raise the library's own, or"
            " OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT."
        )
    if any(_SCRUBBED in text for text in texts):
        yield Lack("Text that Logfire scrubbed. Keep it with logfire.ScrubbingOptions(callback=...).")
    if any(step.message.has_media for step in read.dialogue.steps):
        yield Lack("The input's images, sound or files, which a case cannot hold.")
    if read.is_shared:
        yield Lack("A prompt of its own. The input is from a span around it, which holds other calls too.")
    if transcript.asides:
        yield Lack(
            f"{counted(transcript.asides, 'prompt')} that went on from no earlier message. Such prompts are"
            " taken for the program's own and left out, so add any that the user said to `user.replies`."
        )


def _of_tools(transcript: Transcript, expected: Expected) -> Iterator[Lack]:
    made = [call for call in transcript.calls if not (call.is_pending or call.is_handoff)]
    if missing := sum(not call.is_recorded for call in made):
        what = (
            f"The arguments or the result of {missing:,} of its tool calls, at which a replay will diverge."
        )
        yield Lack(what, stops_it=transcript.state is None, is_unrecorded=True)
    if any(call.is_pending for call in transcript.calls):
        yield Lack("The result of the call that it ended on. A replay diverges at any call in its place.")
    if borrowed := [call.tool for call in expected.borrowed]:
        yield Lack(
            f"A result of {', '.join(borrowed)}. Its recording answers any arguments, in the form that"
            " correct decisions got. Put values that fit this case in the place of any `example` or 1."
        )
    if unanswered := [tool for tool in expected.missing if tool not in borrowed]:
        what = f"A result of {', '.join(unanswered)}, which it requires. A replay cannot pass without."
        yield Lack(what, stops_it=transcript.state is None)
    if transcript.state is None and any(call.changes_state for call in transcript.calls):
        yield Lack("The initial state (truecount.state.initial), which a simulator needs.")


def _of_truth(transcript: Transcript, expected: Expected, evaluation: str, source: str) -> Iterator[Lack]:
    if expected.grader:
        yield Lack(
            "The check's code. The suite needs a grader of the evaluation's name, or the case an outcome."
        )
        return
    if evaluation and transcript.turns and not expected.rejects_failure:
        yield Lack("The answer that failed, so the case has nothing to reject.", True, True)
    if not evaluation:
        yield Lack("A proof of what is right. State the allowed outcomes.", stops_it=not expected.required)
    elif source not in ranking.PROOFS:
        yield Lack(
            "A proof of what is right. Only an opinion failed this, and the case rejects it on that alone."
            " State the allowed outcomes."
        )
    elif expected.rejects_actions:
        yield Lack(
            "The right answer. The case rejects these actions, and checks no words. See that they were the"
            " fault, and state the allowed outcomes."
        )
    else:
        yield Lack(
            "The right answer. Until it is stated, any other than the one that failed will pass, even the"
            " same mistake in other words."
        )
