"""Defines content: the text that a reader may not see, and that expires first.

No list of the attributes that hold prompts can be complete. So text is content unless we know it to be
harmless: the rules read it, or it is short and plain and does not lie under a content name.
macros/content.sql applies this definition.
"""

from truecount_queries.rules.inputs import dialects

_NAMES = [
    name
    for names in (*dialects.FIELDS.values(), *dialects.RESOURCE_FIELDS.values(), dialects.DUG_OUT)
    for name in names
]
# The names that the rules always read. The views show their values anyway, except for the explanation.
READ = sorted(name for name in _NAMES if isinstance(name, str))
# A generic name such as `model` may hold anything, so it is shown like an unknown attribute. Its text
# outlasts expiry only beside one of the names that make the rules read it.
COMMON = {name.attribute: list(name.others) for name in _NAMES if isinstance(name, dialects.Beside)}
SHOWN = sorted({*READ, "gen_ai.response.finish_reasons"} - {*dialects.FIELDS["explanation"]})

# These words mean content in any attribute's name.
_WORDS = (
    "prompts?|completions?|messages?|msg|contents?|instructions?|inputs?|outputs?|args|kwargs|arguments?"
    "|answers?|questions?|transcripts?|explanation|reasoning|thinking|body|payload|stack_?trace"
    "|password|passwd|secret|api_?key|(access|auth|refresh)_?token|authorization|cookie"
    "|e?mail|phone|ssn|card|(phone|card)_?(number|no)|(first|last|full)_?name"
)
# These words mean content only under a library's prefix. A team's own `app.result` may well be an enum.
_LIBRARY_WORDS = (
    "results?|text|query|context|data|values?|documents?|choices|candidates|records?|memory|history|state"
    "|parameters|params|variables|template|object|embeddings?|images?|files|metadata"
    "|(tool|function)_?calls?|(llm|tool|raw)_(request|response)"
)
_LIBRARIES = (
    "gen_ai|llm|ai|mcp|traceloop|langfuse|langsmith|mlflow|gcp.vertex.agent|logfire|pydantic_ai|openlit"
    "|litellm|tool|retrieval|reranker|embedding"
)
# Whatever lies under one of these is content, at any depth and of any type. Names are matched in
# lower case, with `_` for each hyphen and between the words of camelCase.
NAMES = "({})([.]|$)".format(
    "|".join(
        (
            rf"(^|[._])({_WORDS})",
            rf"^({_LIBRARIES})[.](.*[._])?({_LIBRARY_WORDS})",
            r"^gen_ai[.](retrieval|agent[.]task|task[.]description)",
            r"^llm[.][^.]+[.]system",
            r"^ai[.](decision|extraction)",
            r"^(events|all_messages_events|(model_)?request_(parameters|data)|response_data|final_result)",
            r"^(tool_response|truecount[.]state)",
        )
    )
)
# These names only count or describe content, as `llm.token_count.prompt` does.
MEASURES = (
    r"^(gen_ai|llm|ai)[.]((aggregated_)?usage|token_count|cost)[.]"
    r"|^(gen_ai[.]output[.]type|(in|out)put[.]mime_type)$"
)

_LETTERS = r"\w\xc0-\x{52f}"  # of the Latin, Greek and Cyrillic alphabets
# In scripts with no spaces or with short words, little more than ten characters can be a sentence.
_OTHER_WORD = r"[\w.\x{530}-\x{10ffff}-]{1,10}"
# An id or an enum is one word. Refusing `@`, a leading `+` and `?` keeps out addresses, phones and queries.
PLAIN_VALUE = rf"^([{_LETTERS}./-][{_LETTERS}.:/+-]*|{_OTHER_WORD})?$"
MAX_VALUE_BYTES = 80
CARD_NUMBER = r"^[2-6]\d{3}(-?\d{4}){2}-?\d{3,4}$"
# A name can hold text too, as when a map's keys are a user's words.
PLAIN_KEY = rf"^([{_LETTERS}.:/$\[\]-]+|{_OTHER_WORD})$"
MAX_KEY_BYTES = 128
# A span's or a scope's name is plain if it has up to three words, as in `GET /users/{id}` or
# `@scope/library`.
_NAME_WORD = rf"(@?[{_LETTERS}.:/+{{}}<>*()\[\]-]+|{_OTHER_WORD})"
PLAIN_NAME = rf"^({_NAME_WORD}( {_NAME_WORD}){{0,2}})?$"
MAX_NAME_BYTES = 120
