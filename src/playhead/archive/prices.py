"""Prices and context limits, from genai-prices and the data that it ships with.

Importing that takes three times as long as a whole `list`, and it checks a whole price each time
that it is asked. So its rates are remembered for each kind of call that they fully describe.

A call to this machine or a private network has the maker's price if only the maker sells that
model, since the address is then a gateway. Otherwise it has none, and neither has Ollama. Any other
unknown address gets the maker's price, by the model's name.
"""

from __future__ import annotations

import ipaddress
import math
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from decimal import Decimal
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from playhead.archive.charges import Charge
from playhead.archive.remembered import Remembered
from playhead.dialects.billing import IMAGES
from playhead.model.messages import Usage

if TYPE_CHECKING:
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


class _Rates(NamedTuple):
    """What one kind of call costs, between two times and up to a number of input tokens."""

    since: float
    until: float
    most_input: float
    prices: list[str]  # Of the call, and then of a token that is fresh, output, read or written.

    def cost(self, usage: Usage, at: float) -> float | None:
        """Return a call's cost, or None if these rates do not hold for it."""
        sent, output, read, written = (getattr(usage, unit) or 0 for unit in _PLAIN)
        if not (self.since <= at < self.until and read + written <= sent < self.most_input):
            return None
        counts = (1, sent - read - written, output, read, written)
        return float(sum(Decimal(each) * n for each, n in zip(self.prices, counts, strict=True)))


def _sources() -> list[str]:
    library = find_spec("genai_prices")
    assert library and library.origin
    return [__file__, os.path.join(os.path.dirname(library.origin), "data.py")]


_remembered = Remembered("prices", _sources)


def context_limit(names: Iterable[str], url: str = "") -> int | None:
    """Return the context window of the first of these models that is known, or None."""
    return _model_facts(tuple(names), url)[1]


@lru_cache(maxsize=1024)
def _model_facts(names: tuple[str, ...], url: str) -> tuple[bool, int | None, bool]:
    """Return whether a model is listed, its context window, and whether OpenRouter serves it."""

    def ask() -> tuple[bool, int | None, bool]:
        found, host = _listing(names, url), _host(url)
        limit = found[1].context_window if found else None
        return bool(found), limit, bool(host and host.id == "openrouter")

    return _remembered.answer((names, url), ask)


def cost_usd(
    names: Iterable[str], charges: Sequence[Charge], at: float | None, url: str = ""
) -> float | None:
    """Return what a call to `url` cost at time `at`, or None if a count or a price is unknown.

    `names` are the model's, best first.
    """
    names, when = tuple(names), time.time() if at is None else at
    costs = [_cost((each.model,) if each.model else names, each, when, url) for each in charges]
    if None in costs:
        return None
    total = sum(filter(None, costs))
    return total if 0 < total < math.inf else None  # The data gives no price as zero.


def _cost(names: tuple[str, ...], charge: Charge, at: float, url: str) -> float | None:
    is_listed, _, by_openrouter = _model_facts(names, url)
    # OpenRouter's rate depends on where it sent the call, so it says what it charged.
    if charge.stated_cost is not None and by_openrouter:
        return charge.stated_cost
    by_ollama = charge.dialect == "ollama" or charge.body.get("system_fingerprint") == "fp_ollama"
    usage = charge.usage
    if usage.input_tokens is None or usage.output_tokens is None or by_ollama or not is_listed:
        return None
    counts = [getattr(usage, name) for name in _UNITS]
    reported = [charge.body.get("usage"), charge.body.get("usageMetadata"), charge.units, counts]
    kind = (names, url, charge.dialect, charge.context(), list(charge.body), _shape(reported))
    rates = _remembered.answer(kind, lambda: _rates(names, charge, at, url))
    cost = _Rates(*rates).cost(usage, at) if rates else None
    return _asked_cost(names, charge, at, url) if cost is None else cost


def _shape(value: Any) -> Any:
    """Return a value without its amounts. Of a count, only the sign is left."""
    if isinstance(value, dict):
        return {key: _shape(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_shape(each) for each in value]
    return (value > 0) - (value < 0) if type(value) is int else type(value) is float or value


def _rates(names: tuple[str, ...], charge: Charge, at: float, url: str) -> _Rates | None:
    """Return the rates for calls like this one, or None if their four plain counts are not all."""
    from genai_prices import types

    found = _listing(names, url)
    if not found or charge.units or not (price := _price(found, charge, at)):
        return None
    model, edges = found[1], [-math.inf, math.inf]
    listed = [] if isinstance(model.prices, types.ModelPrice) else model.prices
    for constraint in filter(
        None, (e.constraint for e in (*listed, *(model.price_variants or ())))
    ):
        if not isinstance(constraint, types.StartDateConstraint):
            return None
        start = datetime.combine(constraint.start_date, datetime.min.time(), timezone.utc)
        edges.append(start.timestamp())
    tiered = [each for each in vars(price).values() if isinstance(each, types.TieredPrices)]
    samples = [(0, 0, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0), (1, 0, 1, 0), (1, 0, 0, 1)]
    usages = (types.Usage(**dict(zip(_PLAIN, each, strict=True))) for each in samples)
    try:
        call, *others = (price.calc_price(each)["total_price"] for each in usages)
    except ValueError:
        return None
    rates = _Rates(
        since=max(edge for edge in edges if edge <= at),
        until=min(edge for edge in edges if edge > at),
        most_input=min((tier.start for each in tiered for tier in each.tiers), default=math.inf),
        prices=[str(each) for each in (call, *(each - call for each in others))],
    )
    cost = rates.cost(charge.usage, at)
    return rates if cost is not None and cost == _asked_cost(names, charge, at, url) else None


def _price(found: _Listing, charge: Charge, at: float) -> ModelPrice | None:
    (provider, model), when = found, datetime.fromtimestamp(at, timezone.utc)
    # A rate that is the maker's own does not hold where another provider resells the model.
    context = charge.context()
    is_own = context and any(each is model for each in provider.models)
    price = model.get_prices(when, context if is_own else None)
    if not _DEARER.isdisjoint(context.values()) and price == model.get_prices(when):
        return None  # The usual rate would be far too low.
    return price


def _asked_cost(names: tuple[str, ...], charge: Charge, at: float, url: str) -> float | None:
    """Return what the library says that a call cost."""
    from genai_prices import types

    found = _listing(names, url)
    if not found or not (price := _price(found, charge, at)):
        return None
    counts = _details(charge, url) | charge.units
    speaks = charge.dialect == "openai_chat" and counts.get("output_audio_tokens")
    if IMAGES in counts or (speaks and not vars(price).get("output_audio_mtok")):
        return None  # Either costs many times what the text does.
    # The library does not know every server's habits, and an imported call has no response.
    for ours, theirs in _UNITS.items():
        counts[theirs] = max(counts.get(theirs, 0), getattr(charge.usage, ours) or 0)
    try:
        usage = types.Usage(**{unit: n for unit, n in counts.items() if n})
        return float(price.calc_price(usage)["total_price"])
    except ValueError:  # Counts that contradict each other, such as more cached than sent.
        return None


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
