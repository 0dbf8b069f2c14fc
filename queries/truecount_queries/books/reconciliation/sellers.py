"""Who bills a call. Claude through Bedrock or OpenRouter is not on Anthropic's bill."""

import re
from functools import lru_cache
from typing import NamedTuple

from genai_prices.data_snapshot import get_snapshot

from truecount.pricing.listings import find_listing, find_seller, names_a_host
from truecount_queries.books.reconciliation.counted import Naming

# macros/bills.sql picks these out of the response ids.
_BY_ID = {"gen-": "openrouter", "msg_bdrk_": "aws", "msg_vrtx_": "google"}
# These hosts spell a maker's models in ways of their own, whichever client library called them.
_BY_SPELLING = {
    "aws": re.compile(
        r"(?i)bedrock/|arn:aws:bedrock|([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|deepseek|openai)\.[a-z]"
    ),
    "google": re.compile(r"(?i)vertex_ai/|claude.*@|.*publishers/"),
    "azure": re.compile(r"(?i)azure(_ai)?/"),
    "openrouter": re.compile(r"(?i)openrouter/"),
}
_CLIENTS_FOR_OTHERS = ("openai", "anthropic")


class Seller(NamedTuple):
    name: str  # as genai-prices has it, or as stated. It is empty if nothing tells
    is_told: bool  # by the call itself. Otherwise this is only its model's maker


@lru_cache(maxsize=4096)
def seller(naming: Naming, id_prefix: str) -> Seller:
    if id_prefix:
        return Seller(_BY_ID[id_prefix], True)
    listed, has_host = get_snapshot(), names_a_host(naming.provider)
    stated = find_seller(listed, naming.provider) if has_host else None
    if has_host and not (stated and stated.id in _CLIENTS_FOR_OTHERS):
        return Seller(stated.id if stated else naming.provider, True)
    for name, spelling in _BY_SPELLING.items():
        if any(map(spelling.match, naming.models)):
            return Seller(name, True)
    has_path = any("/" in name for name in naming.models)
    if listing := find_listing(listed, naming.models, naming.provider):
        return Seller(listing.seller.id, has_path or listing.seller is stated)
    if has_path:
        # As for prices, a slug in lower case is OpenRouter's, unless it begins with the stated provider.
        slug = next(name for name in naming.models if "/" in name)
        maker = find_seller(listed, slug.partition("/")[0])
        if maker and maker is not stated and slug.islower():
            return Seller("openrouter", True)
    if stated:
        return Seller(stated.id, True)
    makers = (
        its.id
        for its in listed.providers
        for name in naming.models
        if its.model_match and its.model_match.is_match(name)
    )
    return Seller(next(makers, ""), has_path)
