"""Which entry of a price list holds for a call. No model gets another's price, and no host another's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from genai_prices.data_snapshot import DataSnapshot, find_provider_by_id
from genai_prices.types import ModelInfo, Provider

# Self-hosted models share names with hosted ones, and not their prices.
_OWN_SERVER = re.compile(r"(ollama|(hosted_)?vllm|llama.?cpp|llamafile|lm.?studio|gpt4all|local)(\b|_)")
# Providers that name no host, only a library or nothing. They are matched without punctuation.
_NO_HOST = re.compile(
    r"lang(chain|graph|smith|fuse)|litellm|llamaindex|strands|crewai|autogen|ag2$|pydantic|haystack|dspy|agno$"
    r"|semantickernel|(microsoft)?agentframework|smolagents|mastra|springai|livekit|pipecat|mlflow|genkit"
    r"|(vercel)?aisdk|vercelai$|gcpvertexagent|(google)?adk$|claude|codex|(unknown|other|none|null|undefined|)$"
)
# Spellings of a seller that genai-prices does not know, or takes for another.
_SPELLINGS = {"azure": re.compile(r"azure|az[._]"), "google": re.compile(r"gcp"), "aws": re.compile(r"aws")}
# These makers' client libraries are used for anyone's models, and OpenRouter passes makers' prices on.
_STATED_FOR_OTHERS = frozenset({"openai", "anthropic", "openrouter"})
# Model names that imply their provider, where genai-prices does not recognise it.
_TELLING_NAMES = {
    "aws": re.compile(r"arn:aws:bedrock|([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|deepseek)\.[a-z]"),
    "openai": re.compile(r"text-embedding-(3|ada)"),
}
_GOOGLE_PATH = re.compile(r"^(.*publishers/[^/]+/)?models/")
_SIZE = re.compile(r"(?<=[-:])[0-9.]+b\b")


class Listing(NamedTuple):
    seller: Provider
    model: ModelInfo


def find_listing(listed: DataSnapshot, names: list[str], provider: str) -> Listing | None:
    provider = provider.lower()
    servers = (provider, *(name.lower() for name in names if "/" in name))
    if any(map(_OWN_SERVER.match, servers)):
        return None
    for name in names:
        for seller, listed_as in _places(listed, _GOOGLE_PATH.sub("", name), provider):
            try:
                found = Listing(*listed.find_provider_model(listed_as, None, seller, None))
            except LookupError:
                continue
            # Some entries match by prefix, and would price deepseek-r1:8b as the full model.
            other_size = _SIZE.sub("0b", listed_as.lower())
            if other_size == listed_as.lower() or not found.model.is_match(other_size):
                return found
    return None


def names_a_host(provider: str) -> bool:
    return not _NO_HOST.match(_bare(provider.lower()))


def find_seller(listed: DataSnapshot, provider: str) -> Provider | None:
    provider, sellers = provider.lower(), listed.providers
    head = provider.split(".")[0]
    spellings = [seller for seller, shape in _SPELLINGS.items() if shape.match(provider)]
    spellings += [
        its.id for its in sellers if _bare(its.id).removesuffix("ai") == _bare(head).removesuffix("ai")
    ]
    return next(
        filter(None, (find_provider_by_id(sellers, its) for its in (*spellings, head, provider))), None
    )


def _places(listed: DataSnapshot, name: str, provider: str) -> Iterator[tuple[str | None, str]]:
    """Yields the sellers to try, likeliest first, each with the model's name there. None is its maker."""
    prefix, _, rest = name.lower().partition("/")
    if stated := find_seller(listed, provider):
        yield stated.id, name
        if rest and find_seller(listed, prefix) is stated:
            yield stated.id, rest
    # Any other host has prices of its own, whether or not the list knows them.
    if not (_NO_HOST.match(_bare(provider)) or (stated and stated.id in _STATED_FOR_OTHERS)):
        return
    yield from ((seller, name) for seller, shape in _TELLING_NAMES.items() if shape.match(name))
    if not rest:
        yield None, name
        return
    # A name with capitals is a repository of weights, which anyone may be serving, and not OpenRouter's.
    if name.islower():
        yield "openrouter", name
    yield prefix, rest


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
