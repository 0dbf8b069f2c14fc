"""Finds the model in the words with which a cloud describes a charge."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

_MARKETPLACE = re.compile(r"(.+?) ?\(Amazon Bedrock Edition\)", re.IGNORECASE)
_RESOURCE = re.compile(r":(?:foundation-model|inference-profile)/(.+)")
_CLAUDE = re.compile(r"claude[ -]?(\d([.-]\d)?[ -]?(haiku|sonnet|opus)|[a-z]+[ -]\d([.-]\d(?!\w))?)")
_FAMILY = re.compile(
    r"\b(gpt(?=[ -])|o[1-9]\b|text[ -]embedding|gemini(?=[ -](\d|embedding))|gemma|llama|mistral|mixtral"
    r"|ministral|codestral|pixtral|nova|titan|command[ -][ra]\b|deepseek|grok|qwen|kimi|phi(?=[ -]\d)|jamba)"
)
_BARE_VERSION = re.compile(r"(?:^| - )(?=\d(\.\d)? [a-z])")  # Azure calls gpt-5.4 just 5.4
_AFTER_MODEL = re.compile(
    r"inp(t|ut)?|out(p|pt|put)?|opt|cach\w+|cchd|cd|batch|flex|priority|standard|gl(bl|obal)?|re?gnl|regional"
    r"|dz(one)?|data|tokens?|te?xt|aud(io)?|video|ga|short|long|thinking|prompt|completion|provisioned"
    r"|1[km]|[01]\d[0-3]\d|in|for|on|per|usage|model|inference|predictions?"
)
# These services sell little but models, so a charge of theirs is kept even if its words are not understood.
_MOSTLY_MODELS = re.compile(r"bedrock|openai|gemini api")
_NO_CALL = re.compile(r"\b(hours?|hrs|gb|months?|guardrails?|knowledge|agent ?core|automation|flows?)\b")
_PARTS = [
    (re.compile(pattern), part)
    for pattern, part in (
        (r"storage|provisioned|reserved|training|tuning|hosting", "other"),
        (r"web search|search quer|grounding", "web_searches"),
        (r"cach\w+ writ.*1 ?h|\b1 ?h.*cach\w+ writ", "cache_write_1h"),
        (r"cach\w+ (writ|creation)", "cache_write"),
        (r"\b(cach\w+|cchd|cd)\b", "cache_read"),
        (r"\b(outp(t|ut)?|opt|completion|response)\b", "output"),
        (r"\b(inp(t|ut)?|prompt|embeddings?)\b", "input"),
    )
]
_BY_MEDIUM = {
    r"\baud(io)?\b": {"input": "input_audio", "output": "output_audio", "cache_read": "cache_audio_read"},
    r"image output": {"output": "output_image"},
}


class Charge(NamedTuple):
    model: str  # empty if the words name none
    part: str
    tier: str


@lru_cache(maxsize=4096)
def model_charge(service: str, resource: str, *descriptions: str) -> Charge | None:
    """Returns None for a charge that is neither for a model nor for tokens, such as a machine's hours."""
    texts = [_spaced(text) for text in (*descriptions, service)]
    words = re.sub("[-_]", " ", " | ".join(texts))
    if named := _MARKETPLACE.fullmatch(service) or _RESOURCE.search(resource):
        model = named[1]
    else:
        model = next(filter(None, (_model(text, "openai" in words) for text in texts)), "")
    may_be_calls = _MOSTLY_MODELS.search(service.lower()) and not _NO_CALL.search(words)
    if not (model or may_be_calls or re.search(r"\btokens?\b", words)):
        return None
    part = next((part for pattern, part in _PARTS if pattern.search(words)), "")
    for medium, parts in _BY_MEDIUM.items():
        part = parts.get(part, part) if re.search(medium, words) else part
    sold_as = re.search(r"\b(batch|flex|priority)\b", words)
    return Charge(model, part, sold_as[1] if sold_as else "")


def _spaced(text: str) -> str:
    """Parts the words of NovaLite or InputTokenCount."""
    return re.sub("(?<=[a-z])(?<!Deep)(?<!Open)(?=[A-Z])", " ", text).lower()


def _model(text: str, is_openai: bool) -> str:
    if claude := _CLAUDE.search(text):
        return claude[0]
    if family := _FAMILY.search(text):
        name = text[family.start() :]
    elif is_openai and (bare := _BARE_VERSION.search(text)):
        name = "gpt " + text[bare.end() :]
    else:
        return ""
    name = re.split(r" - |[(|,:/]| image(?= (in|out)put|$)", name)[0]
    first, *rest = re.split("[ _-]+", name.strip())
    return "-".join([first, *takewhile(lambda word: not _AFTER_MODEL.fullmatch(word), rest)])
