"""Splits a model's response into what the provider charges for. It needs no price list.

A reply's own counts are those of the pass that wrote it. A provider may have made other passes for
the same request, as to compact the history or to read a tool's results, and reports them apart.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from playhead.dialects import anthropic_messages
from playhead.dialects.billing import priced_units
from playhead.dialects.wire import Json, as_object, count, objects, string, total
from playhead.model.messages import Usage


@dataclass(frozen=True, slots=True)
class Charge:
    """One pass of a model, which has one price."""

    usage: Usage
    dialect: str | None = None
    body: Json = field(default_factory=dict)  # A response that reports this pass, with its details.
    model: str | None = None  # If it is not the one that answered.
    stated_cost: float | None = None  # What the response itself says that it cost.
    units: dict[str, int] = field(default_factory=dict)  # See `priced_units`.

    def context(self) -> dict[str, str]:
        """Return what the response says of the rate that applied, in genai-prices' words."""
        said = as_object(self.body.get("usage")) | as_object(self.body.get("usageMetadata"))
        tier = self.body.get("service_tier") or said.get("serviceTier") or said.get("trafficType")
        tier = tier or as_object(self.body.get("serviceTier")).get("type")  # Bedrock's.
        context = {
            "service_tier": (string(tier) or "").lower().removeprefix("on_demand_"),
            # Of Anthropic's tiers, only this has rates of its own.
            "processing": "batch" if said.get("service_tier") == "batch" else None,
            "speed": string(said.get("speed")),
        }
        return {name: value for name, value in context.items() if value}


def charges(
    usage: Usage, dialect: str, body: Json, units: dict[str, int] | None = None
) -> list[Charge]:
    """Return the charges for a response, given its reply's counts and its whole JSON body.

    An imported call has only what `billed` kept of the body, and so brings its `units`.
    """
    if for_tools := count(as_object(body.get("usageMetadata")).get("toolUsePromptTokenCount")):
        usage = replace(usage, input_tokens=total(usage.input_tokens, for_tools))
    if dialect == "embeddings":
        usage = replace(usage, output_tokens=usage.output_tokens or 0)
    said = as_object(body.get("usage"))
    cost = said.get("cost")
    # With a key of the user's own, it is only the router's fee.
    stated = cost if type(cost) is float and not said.get("is_byok") else None
    own = Charge(usage, dialect, body, stated_cost=stated, units=units or priced_units(body))
    return [own, *_other_iterations(dialect, body)]


def summed(parts: Sequence[Charge]) -> Usage:
    """Return the tokens of all these charges."""
    if len(parts) == 1:
        return parts[0].usage
    counts = {name: total(*(getattr(p.usage, name) for p in parts)) for name in Usage.__slots__}
    return Usage(**counts)


def _other_iterations(dialect: str, body: Json) -> Iterator[Charge]:
    """Anthropic's totals leave out a compaction, an advisor, and a model that declined midway."""
    if "anthropic" not in dialect:
        return
    said = as_object(body.get("usage"))
    iterations = objects(said.get("iterations"))
    fallback = next((each for each in iterations if each.get("type") == "fallback_message"), None)
    for each in iterations:
        model = string(each.get("model"))
        declined = fallback and model != fallback.get("model") and each.get("output_tokens")
        if declined or each.get("type") in ("compaction", "advisor_message"):
            is_advisor = each.get("type") == "advisor_message"
            rate = {"service_tier": said.get("service_tier")}
            own = {"usage": each | rate | ({} if is_advisor else {"speed": said.get("speed")})}
            yield Charge(anthropic_messages.read_reply(own).usage, dialect, own, model)
