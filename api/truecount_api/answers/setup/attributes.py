"""Which attributes look like a ticket, a customer or a type, and which are safe to map unasked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from truecount_analysis.redaction.stand_ins import Redactor
from truecount_api.answers.setup import names
from truecount_api.answers.setup.names import CUSTOMER, KEY, TYPE, Sense
from truecount_api.answers.setup.shapes import AttributeProposal
from truecount_api.answers.setup.sightings import Sighting

EXAMPLES = 3
SUGGESTIONS = 4  # for each use
MOST_CALLS = 0.9
MAX_TYPES = 50
ENOUGH_TRACES = 20  # to tell whether values repeat as they should

_ID = re.compile(r"#?[\w./-][\w.:/+#-]{0,79}")
_SHORT_NAME = re.compile(r"[\w.,&'-]{1,40}( [\w.,&'-]{1,40}){0,3}")


class Chosen(NamedTuple):
    proposals: list[AttributeProposal]
    keys: list[Sighting]  # those that will serve as keys
    withheld: bool  # something is left out, since it is content

    @property
    def needs_episode_scope(self) -> bool:
        """Says whether a key stands beside its calls, so that an outcome has to be about the whole run."""
        return any(its.missed and not its.reached for its in self.keys)


def choose(
    sightings: Sequence[Sighting], mapped: Mapping[str, str], redact: Redactor, *, with_content: bool
) -> Chosen:
    """`mapped` is the `[attributes]` in force. They stay, since any config file replaces them."""
    by_name = {its.name: its for its in sightings}
    read = {name: use for name, use in names.ALREADY_READ.items() if name in by_name}
    proposals, keys, withheld = [], [], False

    def propose(
        its: Sighting, use: str, status: Literal["mapped", "suggested", "read"], note: str | None
    ) -> None:
        nonlocal withheld
        is_open = its.is_readable or its.name in read or its.name in mapped
        withheld |= not (is_open or with_content)
        commonest = sorted(its.values.items(), key=lambda item: (-item[1], item[0]))[:EXAMPLES]
        # The file may well be committed, so even the administrator's examples are redacted.
        examples = [value[:60] if redact(value) == value else "(redacted)" for value, _ in commonest]
        proposals.append(
            AttributeProposal(
                attribute=its.name,
                use=use,
                status=status,
                traces=len(its.traces),
                values=len(its.values),
                examples=examples if is_open or with_content else [],
                note=note,
            )
        )

    for use in dict.fromkeys((KEY, CUSTOMER, TYPE, *mapped.values())):
        serving = [
            by_name.get(name, Sighting(name)) for name, its in {**read, **mapped}.items() if its == use
        ]
        for its in serving:
            propose(its, use, "mapped" if its.name in mapped else "read", None)
        suggested: list[Sighting] = []
        for its, sense in _likeliest_first(sightings, use):
            if its.name in mapped or _repeats(its, serving):
                continue
            if not (with_content or its.is_readable or names.is_of_common_words(its.name)):
                withheld = True
                continue
            if not (doubt := _doubt(its, sense, redact) or _rival(its, sense, serving)):
                serving.append(its)
                propose(its, use, "mapped", None)
            elif len(suggested) < SUGGESTIONS and not _repeats(its, suggested):
                suggested.append(its)
                propose(its, use, "suggested", doubt)
        keys += serving if use == KEY else []
    return Chosen(proposals, keys, withheld)


def _likeliest_first(sightings: Sequence[Sighting], use: str) -> Iterator[tuple[Sighting, Sense]]:
    sensed = [(its, sense) for its in sightings if (sense := _sense(its)) and sense.use == use]
    yield from sorted(
        sensed,
        key=lambda pair: (
            names.is_in_what_was_said(pair[0].name),
            _reach(pair[0]) < MOST_CALLS,
            pair[1].rank,
            -len(pair[0].traces),
            len(pair[0].name),
            pair[0].name,
        ),
    )


def _sense(its: Sighting) -> Sense | None:
    if its.name in names.ALREADY_READ:
        return None
    # Else its values are like `OPS-12`. So is `UTF-8`, but that does not vary.
    varies = len(its.values) > max(1, len(its.traces) // 10)
    return names.sense(its.name) or (names.BY_ITS_VALUES if varies else None)


def _reach(its: Sighting) -> float:
    return its.reached / (its.reached + its.missed or 1)


def _repeats(its: Sighting, others: Sequence[Sighting]) -> bool:
    """Says whether it adds nothing to others, as when a library records one value under several names."""
    as_good = [other for other in others if _reach(other) >= _reach(its)]
    return all(
        any(other.traces.get(trace) == values for other in as_good) for trace, values in its.traces.items()
    )


def _doubt(its: Sighting, sense: Sense, redact: Redactor) -> str | None:
    """Why it should not be mapped until someone has looked."""
    values, traces = its.values, len(its.traces)
    if names.is_in_what_was_said(its.name):
        return "It lies in a prompt, an answer or a tool's call."
    if not its.is_readable and _may_be_private(list(values), sense, redact):
        return "It may hold personal data, and every reader would see it."
    if not sense.is_sure:
        return "Its name may mean something else."
    if sense.use == KEY and traces >= ENOUGH_TRACES and len(values) == 1:
        return "It has only one value."
    if sense.use == TYPE and (
        len(values) > MAX_TYPES or (traces >= ENOUGH_TRACES and len(values) > traces / 2)
    ):
        return "It has too many values for a type."
    # A key that reaches no call matches nothing, which shows. One that reaches some would hide costs.
    if _reach(its) < MOST_CALLS and (its.reached or sense.use != KEY):
        cure = " Import its outcomes with --scope episode." if sense.use == KEY else ""
        return f"Only {_reach(its):.0%} of its traces' calls lie at or beneath it.{cure}"
    return None


def _may_be_private(values: Sequence[str], sense: Sense, redact: Redactor) -> bool:
    shape = _SHORT_NAME if sense.may_have_spaces else _ID
    if sense == names.BY_ITS_VALUES or not all(_ID.fullmatch(its) or shape.fullmatch(its) for its in values):
        return True
    if sense.may_name_a_person and not all(re.search(r"\d", value) for value in values):
        return True
    # A ticket's number may look like a phone's.
    return sense.use != KEY and any(redact(value) != value for value in values[:200])


def _rival(its: Sighting, sense: Sense, serving: Sequence[Sighting]) -> str | None:
    """Only one attribute can serve a use in one trace. A conversation can be named beside any key."""
    for other in serving:
        shared = its.traces.keys() & other.traces.keys()
        if names.is_a_conversation(other.name):
            # A key outranks a conversation with the same value, so it must not have fewer calls.
            clashes = any(its.traces[trace] & other.traces[trace] for trace in shared) and (
                _reach(its) < _reach(other)
            )
            if clashes or (shared and sense.rank > names.BY_ITS_VALUES.rank):
                return f"{other.name} serves already."
        elif any(its.traces[trace] != other.traces[trace] for trace in shared):
            return f"It stands in the same traces as {other.name}, so choose one of the two."
    return None
