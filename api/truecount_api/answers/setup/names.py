"""What an attribute's name suggests that it is."""

import re
from functools import lru_cache
from typing import NamedTuple

from truecount_queries.reports.setup.sample import Wanted
from truecount_queries.rules.inputs import content, dialects

KEY, CUSTOMER, TYPE = "key", "label.customer", "decision_type"
TICKET_VALUE = r'^"?[A-Z][A-Z0-9]{1,9}-[0-9]{1,10}"?$'

_ORGANISATIONS = "tenant|org|organi[sz]ation|company|workspace|merchant"
_TICKETS = "ticket|case|issue|incident|claim|dispute|order|invoice|booking|refund|pr|pull_request"
_TYPES = "intent|use_?case|workflow|flow|feature|category|topic|scenario"
_ID = "id|key|number|num|no|ref|reference|uuid|slug|code"


class Sense(NamedTuple):
    use: str
    rank: int  # among the names for one use, the lowest is the likeliest
    is_sure: bool = True  # if not, the name alone is too little to map it by
    may_name_a_person: bool = False
    may_have_spaces: bool = False


# How a name ends, in lower case with `_` between its words. The first that matches stands.
_ENDINGS = (
    (rf"(decision|task|job|request|query|{_TICKETS})_(type|kind|category)|intent(_name)?", Sense(TYPE, 0)),
    (r"(use_?case|workflow|flow|feature|scenario)(_name|_type)?", Sense(TYPE, 1)),
    (r"category|topic|task(_name)?", Sense(TYPE, 2, is_sure=False)),
    (r"agent_name|trace_name", Sense(TYPE, 3, is_sure=False)),
    (rf"ticket(_?({_ID}))?", Sense(KEY, 0)),
    (rf"(case|issue|incident|claim|dispute)(_?({_ID}))?", Sense(KEY, 1)),
    (rf"({_TICKETS})_?({_ID})|pull_request", Sense(KEY, 2)),
    (r"(conversation|thread|session|chat)(_?id)?", Sense(KEY, 4)),
    (rf"(task|job|document)_({_ID})", Sense(KEY, 5, is_sure=False)),
    (rf"customer(_?({_ID}))?", Sense(CUSTOMER, 0)),
    (rf"({_ORGANISATIONS})(_?({_ID}|name))?", Sense(CUSTOMER, 1, may_have_spaces=True)),
    (rf"account(_?({_ID}))?", Sense(CUSTOMER, 2)),
    (r"(customer|account|client)_name", Sense(CUSTOMER, 3, may_name_a_person=True)),
    (r"(end_?)?user(_?id)?", Sense(CUSTOMER, 4, may_name_a_person=True)),
    (r"client(_id)?", Sense(CUSTOMER, 5, is_sure=False)),
)
BY_ITS_VALUES = Sense(KEY, 3)

# OpenTelemetry's and our own names, whose words mean other things: `thread.id` is of the operating system.
_NOT_A_TEAMS = re.compile(
    r"(thread[.](id|name)$|(cloud|process|host|os|k8s|container|faas|db|http|url|rpc|messaging|network|server"
    r"|code|exception|telemetry|test|feature_flag|user_agent|truecount|augmentloop)[.])"
)

# The names that the rules read as a use with no line in the config file.
ALREADY_READ = {
    **{
        name: KEY
        for name in (*dialects.FIELDS["key"], *dialects.FIELDS["conversation"])
        if isinstance(name, str)
    },
    **{name: TYPE for name in dialects.FIELDS[TYPE] if isinstance(name, str)},
    f"{dialects.LABEL_PREFIX}customer": CUSTOMER,
}

_NOUNS = (
    f"{_TICKETS}|{_TYPES}|{_ORGANISATIONS}|decision|task|job|request|query|document|agent|trace"
    "|conversation|thread|session|chat|customer|account|client|user"
)
_COMMON_WORD = re.compile(
    f"(end)?({_NOUNS})?({_ID}|name|type|kind)?|use|pull|meta(data)?|app|support|crm|zendesk|jira|salesforce"
    "|ai|telemetry|langfuse|langsmith|observation|traceloop|association|properties"
)
_END = f"({_NOUNS})[._-]?({_ID}|name|type|kind)?"
WANTED = Wanted(f"(?i)({_END}|truecount.key)$", TICKET_VALUE, f'(?i){_END}\\\\?"\\s*:|"[A-Z]{{2,10}}-[0-9]+"')
WANTED_KEYS = Wanted(f"(?i)(({_TICKETS}|conversation|session)[._-]?({_ID})?|truecount.key)$", "^$", "^$")


@lru_cache(maxsize=4096)
def sense(name: str) -> Sense | None:
    if is_not_a_teams(name):
        return None
    text = "_".join(_words(name))
    return next((its for ending, its in _ENDINGS if re.search(f"(^|_)({ending})$", text)), None)


def may_be_a_key(name: str, value: str) -> bool:
    if its := sense(name):
        return its.use == KEY
    return ALREADY_READ.get(name) == KEY or (bool(re.match(TICKET_VALUE, value)) and not is_not_a_teams(name))


def is_not_a_teams(name: str) -> bool:
    return bool(_NOT_A_TEAMS.match(name)) or not re.fullmatch(r"[\w.:/$-]{1,128}", name)


def is_a_conversation(name: str) -> bool:
    return name in dialects.FIELDS["conversation"]


def is_in_what_was_said(name: str) -> bool:
    """Says whether it lies in a prompt, an answer or a tool's arguments. Metadata is a team's own."""
    parts = ["_".join(_words(part)) for part in name.split(".") if part != "metadata"]
    return bool(re.search(content.NAMES, ".".join(parts)))


def is_of_common_words(name: str) -> bool:
    """A key in JSON may be a user's words. A name that passes this is not."""
    return all(_COMMON_WORD.fullmatch(word) for word in _words(name))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", name).lower())
