"""Prices and context limits by a model's name, from the data that genai-prices ships with.

Importing that takes longer than a whole `list`, so it waits until a price is asked for.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timezone
from functools import lru_cache
from typing import TYPE_CHECKING

from playhead.model.messages import Usage

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import ModelInfo, ModelPrice, Provider

_known_rates: dict[int, tuple[ModelPrice, list[Decimal]]] = {}


def context_limit(names: Iterable[str]) -> int | None:
    """Return the context window of the first of these models that is known, or None."""
    return next((model.context_window for _, model in filter(None, map(_find, names))), None)


def cost_usd(names: Iterable[str], usage: Usage, at: float | None) -> float | None:
    """Return a call's cost at time `at`, by the first of these models that is known."""
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    if not (found := next(filter(None, map(_find, names)), None)):
        return None
    when = datetime.now(timezone.utc) if at is None else datetime.fromtimestamp(at, timezone.utc)
    price = found[1].get_prices(when)
    read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    counts = (usage.input_tokens - read - written, usage.output_tokens, read, written)
    try:
        if min(counts) >= 0 and (rates := _rates(price)):
            total = rates[0] + sum(rate * n for rate, n in zip(rates[1:], counts, strict=True))
        else:
            total = _total(price, *counts)
    except ValueError:  # Counts that contradict each other, such as more cached than sent.
        return None
    return float(total) or None  # The data gives no price as zero.


def _total(price: ModelPrice, fresh: int, output: int, read: int, written: int) -> Decimal:
    from genai_prices import Usage

    counts = Usage(
        input_tokens=fresh + read + written,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
    return price.calc_price(counts)["total_price"]


def _rates(price: ModelPrice) -> list[Decimal]:
    """The price of a call, then that of each kind of token. Empty if they depend on the size.

    The library checks the whole price each time that it is asked, which ingest cannot afford.
    """
    if id(price) not in _known_rates:
        from genai_prices.types import TieredPrices

        rates = []
        if not any(isinstance(each, TieredPrices) for each in vars(price).values()):
            call = _total(price, 0, 0, 0, 0)
            ones = ([int(n == kind) for n in range(4)] for kind in range(4))
            rates = [call, *(_total(price, *one) - call for one in ones)]
        _known_rates[id(price)] = price, rates  # Holding the price keeps its id its own.
    return _known_rates[id(price)][1]


@lru_cache(maxsize=1024)
def _find(name: str) -> tuple[Provider, ModelInfo] | None:
    from genai_prices.data_snapshot import get_snapshot

    # Gateways put the maker in front: `openai/gpt-4o`, `us.anthropic.claude-...`.
    tries: list[tuple[str, str | None]] = [(name.rpartition("/")[2], None)]
    if "." in name.partition("-")[0]:
        tries.insert(0, (name, "aws"))
    if "/" in name:
        tries.append((name, "openrouter"))
    for reference, provider_id in tries:
        try:
            return get_snapshot().find_provider_model(reference, None, provider_id, None)
        except LookupError:
            continue
    return None
