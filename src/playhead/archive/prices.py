"""Prices and context limits, from genai-prices and the data that it ships with.

Importing that takes longer than a whole `list`, so it waits until a price is asked for.
"""

from __future__ import annotations

import ipaddress
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from playhead.archive.charges import Charge
from playhead.dialects.billing import IMAGES

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import ModelInfo, ModelPrice, Provider

    _Listing = tuple[Provider, ModelInfo]

# For each dialect, the library's provider that made the format, and its name for the format.
_FORMATS = {
    "openai_chat": ("openai", "chat"),
    "openai_completions": ("openai", "chat"),
    "openai_responses": ("openai", "responses"),
    "anthropic_messages": ("anthropic", "default"),
    "vertex_anthropic": ("anthropic", "default"),
    "bedrock_invoke_anthropic": ("anthropic", "default"),
    "bedrock_converse": ("aws", "default"),
    "gemini": ("google", "default"),
}
_UNITS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cache_read_tokens",
    "cache_write_tokens": "cache_write_tokens",
    "reasoning_tokens": "output_reasoning_tokens",
}
_PLAIN = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_DEARER = {"priority", "fast", "ultrafast"}  # Service tiers and speeds.
# Only these sell their models, but for those whose weights they have published.
_SOLE_SELLERS = ("openai", "anthropic", "google", "x-ai", "aws")
_PUBLISHED = re.compile(r"\boss\b|gemma|distill|gguf", re.IGNORECASE)
# As LiteLLM names an Ollama model, or with Ollama's tag. Bedrock's names end in a version, `v1:0`.
_OLLAMA_NAME = re.compile(r"ollama(_chat)?/.*|(?!ft:)[^/:]+:(?!\d+$)[^/:]+")
_OLLAMA_PORT = 11434
_PRIVATE_NAME = re.compile(r"[^.]+|.+\.(localhost|local|internal|lan|svc)")


def context_limit(names: Iterable[str], url: str = "") -> int | None:
    """Return the context window of the first of these models that is known, or None."""
    found = _listing(tuple(names), url)
    return found[1].context_window if found else None


def cost_usd(
    names: Iterable[str], charges: Sequence[Charge], at: float | None, url: str = ""
) -> float | None:
    """Return what a call to `url` cost at time `at`, or None if a count or a price is unknown.

    `names` are the model's, best first.
    """
    when = datetime.now(timezone.utc) if at is None else datetime.fromtimestamp(at, timezone.utc)
    names = tuple(names)
    costs = [_cost((each.model,) if each.model else names, each, when, url) for each in charges]
    if None in costs:
        return None
    total = sum(filter(None, costs))
    return total if 0 < total < math.inf else None  # The data gives no price as zero.


def _cost(names: tuple[str, ...], charge: Charge, when: datetime, url: str) -> float | None:
    # OpenRouter's rate depends on where it sent the call, so it says what it charged.
    if charge.stated_cost is not None and (host := _host(url)) and host.id == "openrouter":
        return charge.stated_cost
    by_ollama = charge.dialect == "ollama" or charge.body.get("system_fingerprint") == "fp_ollama"
    if charge.usage.input_tokens is None or charge.usage.output_tokens is None or by_ollama:
        return None
    if not (found := _listing(names, url)):
        return None
    provider, model = found
    # A rate that is the maker's own does not hold where another provider resells the model.
    context = charge.context()
    is_own = context and any(each is model for each in provider.models)
    price = model.get_prices(when, context if is_own else None)
    if not _DEARER.isdisjoint(context.values()) and price == model.get_prices(when):
        return None  # The usual rate would be far too low.
    counts = _details(charge, url) | charge.units
    speaks = charge.dialect == "openai_chat" and counts.get("output_audio_tokens")
    if IMAGES in counts or (speaks and not vars(price).get("output_audio_mtok")):
        return None  # Either costs many times what the text does.
    # The library does not know every server's habits, and an imported call has no response.
    for ours, theirs in _UNITS.items():
        counts[theirs] = max(counts.get(theirs, 0), getattr(charge.usage, ours) or 0)
    try:
        return float(_total(price, {unit: n for unit, n in counts.items() if n}))
    except ValueError:  # Counts that contradict each other, such as more cached than sent.
        return None


def _total(price: ModelPrice, counts: dict[str, Any]) -> Decimal:
    """The library checks the whole price each time that it is asked, which ingest cannot afford.

    So for plain counts at flat rates, it is asked only once for the rate of each.
    """
    from genai_prices.types import TieredPrices, Usage

    sent, output, read, written = (counts.get(unit, 0) for unit in _PLAIN)
    listed = vars(price)
    is_flat = not any(isinstance(each, TieredPrices) for each in listed.values())
    is_plain = all(unit in _PLAIN and type(n) is int for unit, n in counts.items())
    if not (is_flat and is_plain) or read + written > sent:
        return price.calc_price(Usage(**counts))["total_price"]
    call, *rates = _rates(tuple(listed.items()))
    plain = (sent - read - written, output, read, written)
    total: Decimal = call + sum(rate * n for rate, n in zip(rates, plain, strict=True))
    return total


@lru_cache(maxsize=1024)
def _rates(listed: tuple[tuple[str, Decimal], ...]) -> list[Decimal]:
    """The price of a call, and then of a token that is fresh, output, read or written."""
    from genai_prices.types import ModelPrice, Usage

    price = ModelPrice(**dict(listed))
    samples = [(0, 0, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0), (1, 0, 1, 0), (1, 0, 0, 1)]
    usages = (Usage(**dict(zip(_PLAIN, each, strict=True))) for each in samples)
    call, *others = (price.calc_price(each)["total_price"] for each in usages)
    return [call, *(each - call for each in others)]


def _details(charge: Charge, url: str) -> dict[str, Any]:
    """The library's reading of the usage, which tells apart all that has a price of its own."""
    from genai_prices.data_snapshot import get_snapshot

    if charge.dialect not in _FORMATS:
        return {}
    maker, flavor = _FORMATS[charge.dialect]
    readers = [(get_snapshot().find_provider(None, maker, None), flavor)]
    if maker == "openai" and (host := _host(url)):  # Its imitators count in ways of their own.
        readers[:0] = [(host, flavor), (host, "default")]
    for provider, name in readers:
        with suppress(Exception):  # It raises all sorts, as for a modality that is a number.
            return dict(vars(provider.extract_usage(charge.body, api_flavor=name)[1]))
    return {}


@lru_cache(maxsize=1024)
def _listing(names: tuple[str, ...], url: str) -> _Listing | None:
    """The model as the provider at this address lists it, or else as its maker does."""
    try:
        address = urlsplit(url)
        is_ollama = address.port == _OLLAMA_PORT
    except ValueError:
        return None
    host = _host(url)
    if not host and (is_ollama or any(map(_OLLAMA_NAME.fullmatch, names))):
        return None
    # A model that anyone can serve has its maker's price only where nothing speaks against that.
    is_elsewhere = host or _is_private(address.hostname or "")
    # A reply from Bedrock lacks the part of the name that sets the rate: `us.` or `global.`.
    for name in reversed(names) if host and host.id == "aws" else names:
        if host and (found := _find(name, host.id) or _find(name.rpartition("/")[2], host.id)):
            return found
        for provider, model in _by_name(name):
            if not is_elsewhere or (provider.id in _SOLE_SELLERS and not _PUBLISHED.search(name)):
                return provider, model
    return None


def _by_name(name: str) -> Iterator[_Listing]:
    # Gateways put the maker in front: `openai/gpt-4o`, `us.anthropic.claude-...`, an ARN.
    front, _, last = name.rpartition("/")
    sellers = ["aws"] if "." in last.partition("-")[0] else []
    tries = [(last, seller) for seller in (*sellers, None)]
    if front:
        tries.append((name, "openrouter"))
    return filter(None, (_find(*each) for each in tries))


def _find(name: str, provider_id: str | None) -> _Listing | None:
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider_model(name, None, provider_id, None)
    except LookupError:
        return None


@lru_cache(maxsize=1024)
def _host(url: str) -> Provider | None:
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, None, url)
    except LookupError:
        return None


def _is_private(hostname: str) -> bool:
    try:
        return not ipaddress.ip_address(hostname).is_global
    except ValueError:
        return bool(_PRIVATE_NAME.fullmatch(hostname))
