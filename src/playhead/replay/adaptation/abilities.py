"""What a model takes and what it refuses, from Pydantic AI's model profiles.

The profiles come with the package, so nothing is fetched. They take over a second to import, and
are loaded only when a request has to be adapted.

A GPT or Claude model with no profile is taken to reason, and to refuse sampling settings. Other
makers' models get their settings unchanged. Under a deployment's name, thinking is treated as for
the model that answered. Under a Bedrock ARN it is taken to be bound to its prompt.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from playhead.dialects.urls import maker_and_name

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_USUAL_EFFORTS = ("low", "medium", "high")


@dataclass(frozen=True, slots=True, kw_only=True)
class Abilities:
    """One model's rules. The defaults are the strictest, and hold for a model with no profile."""

    is_known: bool = False
    can_reason: bool = True
    reasons_unasked: bool = True
    can_stop_reasoning: bool = False
    efforts: tuple[str, ...] = _USUAL_EFFORTS
    thinking_types: tuple[str, ...] = ()  # Of Claude's `thinking`.
    binds_thinking: bool = True  # It refuses earlier thinking once anything before it has changed.
    samples: bool = False  # It takes a temperature and the like, when it does not reason.
    samples_while_reasoning: bool = False
    takes_temperature_with_top_p: bool = False
    takes_penalties: bool = False
    takes_stop: bool = True
    takes_forced_tool: bool = True
    takes_prefill: bool = False
    extras: frozenset[str] = frozenset()  # Optional fields that it takes, such as `speed`.
    most_output_tokens: int | None = None


@cache
def abilities_of(model: str) -> Abilities | None:
    """Return the rules of a model by OpenAI, Anthropic or Google, and None for any other."""
    maker, name = maker_and_name(model)
    read = {"openai": _openai, "anthropic": _anthropic, "google": _google}.get(maker or "")
    return read(name) if read else None


def _profile(look_up: Callable[[str], Any], name: str, family: str) -> Mapping[str, Any] | None:
    """Return a model's profile, or None if it is only what any name of the family gets."""
    found: Mapping[str, Any] = look_up(name)
    return None if found == look_up(f"{family}-unknown") else found


def _openai(name: str) -> Abilities:
    from pydantic_ai.profiles.openai import openai_model_profile

    profile = _profile(openai_model_profile, name, "gpt")
    if profile is None and re.match(r"gpt-(3\.?5|4)\b", name):  # Older than any profile.
        profile = openai_model_profile("gpt-4o")
    if profile is None:
        return Abilities(takes_stop=False)
    reasons = profile["openai_supports_reasoning"]
    can_stop = profile["openai_supports_reasoning_effort_none"]
    efforts = profile.get("openai_reasoning_efforts")
    if not efforts and re.match(r"gpt-.*-pro", name):  # The profiles for Python 3.10 list none.
        efforts = ("high",) if name.startswith("gpt-5-") else ("medium", "high", "xhigh")
    efforts = efforts or (
        *_USUAL_EFFORTS,
        *["none"] * can_stop,
        *["minimal"] * (profile["openai_supports_minimal_reasoning_effort"] and not can_stop),
        *["xhigh"] * profile["openai_responses_supports_reasoning_context"],
    )
    extras = {
        "mode": profile["openai_responses_supports_reasoning_mode"],
        "context": profile["openai_responses_supports_reasoning_context"],
        "verbosity": reasons and name.startswith("gpt"),
        "prediction": not reasons,
    }
    return Abilities(
        is_known=True,
        can_reason=reasons,
        reasons_unasked=profile["thinking_enabled_by_default"],
        can_stop_reasoning=can_stop,
        efforts=tuple(efforts) if reasons else (),
        samples=True,
        takes_temperature_with_top_p=True,
        takes_penalties=not reasons,
        takes_stop=not reasons,
        extras=frozenset(field for field, is_taken in extras.items() if is_taken),
    )


def _anthropic(name: str) -> Abilities:
    from pydantic_ai.models import known_model_names
    from pydantic_ai.profiles.anthropic import anthropic_model_profile

    profile = _profile(anthropic_model_profile, name, "claude")
    if profile is None:
        return Abilities(takes_forced_tool=False)
    unasked = profile["thinking_enabled_by_default"]
    is_adaptive = profile["anthropic_supports_adaptive_thinking"]
    # A release that is newer than the profiles gets that of the one before it, and may be stricter.
    is_listed = "anthropic:" + re.sub(r"-\d{8}$", "", name) in known_model_names()
    is_newer = unasked and not is_listed
    can_stop = not (profile["thinking_always_enabled"] or is_newer)
    off = (
        "between_tools"
        if profile.get("anthropic_disables_thinking_with_between_tools")
        else "disabled"
    )
    types = {
        "enabled": not profile["anthropic_disallows_budget_thinking"],
        "adaptive": is_adaptive,
        off: can_stop,
    }
    efforts = (*_USUAL_EFFORTS, *["max"] * is_adaptive)
    efforts += ("xhigh",) * profile["anthropic_supports_xhigh_effort"]
    return Abilities(
        is_known=True,
        reasons_unasked=unasked,
        can_stop_reasoning=can_stop,
        efforts=efforts if profile["anthropic_supports_effort"] else (),
        thinking_types=tuple(kind for kind, is_taken in types.items() if is_taken),
        binds_thinking=profile["anthropic_binds_thinking_blocks"] or is_newer,
        samples=not profile["anthropic_disallows_sampling_settings"],
        takes_temperature_with_top_p=profile.get("anthropic_disallows_temperature_with_top_p")
        is False,
        takes_forced_tool=profile["supports_forced_tool_choice"] and not is_newer,
        takes_prefill=not is_adaptive,  # The release that brought one took away the other.
        extras=frozenset(["speed"] * profile["anthropic_supports_fast_speed"]),
        most_output_tokens=profile["anthropic_max_output_tokens"],
    )


def _google(name: str) -> Abilities:
    from pydantic_ai.profiles.google import google_model_profile

    # The profile of an unknown name is that of the newest generation.
    profile: Mapping[str, Any] = google_model_profile(name) or {}
    minimal = ["minimal"] * bool(profile.get("google_supports_minimal_thinking_level"))
    levels = profile.get("google_thinking_levels") or (*minimal, *_USUAL_EFFORTS)
    has_levels = profile.get("google_supports_thinking_level")
    return Abilities(
        is_known=True,
        can_reason=profile["supports_thinking"],
        reasons_unasked=profile.get("thinking_enabled_by_default", profile["supports_thinking"]),
        can_stop_reasoning=not profile["thinking_always_enabled"],
        efforts=tuple(level.lower() for level in levels) if has_levels else (),
        samples=True,
        samples_while_reasoning=True,
        takes_temperature_with_top_p=True,
        takes_penalties=profile.get("google_supports_penalties", False),
    )
