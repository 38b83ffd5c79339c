"""What a response says of its own price, beside its plain counts of tokens."""

from __future__ import annotations

import re
from collections import Counter

from playhead.dialects.wire import Json, as_list, as_object, count, objects, string

IMAGES = "generated_images"  # Another model draws them, and the response has no count of its work.

_HOSTED_CALLS = {
    "web_search_call": "web_searches",
    "file_search_call": "storage_searches",
    "image_generation_call": IMAGES,
}
_OF_THE_PRICE = ("usage", "usageMetadata", "service_tier", "serviceTier")
_ONE_FEE_A_PROMPT = re.compile(r"gemini-[12]\.")  # Later models have a fee for each query.


def billed(dialect: str, body: Json) -> Json:
    """Return all that sets a response's price, with none of its content."""
    kept = {name: body[name] for name in _OF_THE_PRICE if body.get(name)}
    return {"dialect": dialect, "body": {"model": "", **kept}, "units": priced_units(body)}


def billed_for_an_hour(cached: int) -> Json:
    """Do the same for a log that has only how many tokens were cached for an hour."""
    return {"dialect": "neutral", "body": {}, "units": {"cache_write_1h_tokens": cached}}


def priced_units(body: Json) -> dict[str, int]:
    """Count what has a price of its own and is not read by genai-prices, under its names."""
    units: Counter[str] = Counter()
    for item in objects(body.get("output")):
        is_free = as_object(item.get("action")).get("type", "search") != "search"
        if not is_free and (unit := _HOSTED_CALLS.get(string(item.get("type")) or "")):
            units[unit] += 1
    units["web_searches"] += _google_searches(body)
    # As LiteLLM passes on Anthropic's count.
    asked = as_object(as_object(body.get("usage")).get("prompt_tokens_details"))
    hour = as_object(asked.get("cache_creation_token_details")).get("ephemeral_1h_input_tokens")
    units["cache_write_1h_tokens"] = count(hour) or 0
    return dict(+units)


def _google_searches(body: Json) -> int:
    grounds = [as_object(each.get("groundingMetadata")) for each in objects(body.get("candidates"))]
    queries = {string(query) for each in grounds for query in as_list(each.get("webSearchQueries"))}
    searches = len(list(filter(None, queries)))
    if _ONE_FEE_A_PROMPT.search(string(body.get("modelVersion")) or ""):
        return min(searches, 1)
    return searches
