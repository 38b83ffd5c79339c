"""Fits a request's settings to a model: reasoning, sampling, limits and the choice of tools."""

from __future__ import annotations

from dataclasses import dataclass

from playhead.dialects.wire import as_list, as_object, count, present, string, without
from playhead.replay.adaptation.abilities import EFFORTS, Abilities
from playhead.replay.adaptation.draft import Draft

# A limit covers the reasoning too, so under a small one the answer would be empty.
_SMALL_LIMIT, _ROOM_TO_REASON = 1000, 4096
_MOST_STOPS = {"openai": 4, "google": 5}
_SAMPLING = ("temperature", "top_p", "top_k", "logit_bias", "logprobs", "top_logprobs")


@dataclass(frozen=True, slots=True)
class _Paths:
    """Where a dialect keeps each setting."""

    limit: str
    effort: str
    choice: str = "tool_choice"
    stop: str = "stop_sequences"
    sampling: tuple[str, ...] = ("",)  # The prefixes of the objects that hold sampling settings.
    claude: str = ""  # That of the object with Claude's own fields.


_CHAT = _Paths("max_tokens", "reasoning_effort", stop="stop")
_MESSAGES = _Paths("max_tokens", "output_config.effort")
_CONFIG, _EXTRA = "generation_config.", "additional_model_request_fields."
_PATHS = {
    "openai_chat": _CHAT,
    "bedrock_invoke_chat": _CHAT,
    "openai_responses": _Paths("max_output_tokens", "reasoning.effort"),
    "anthropic_messages": _MESSAGES,
    "vertex_anthropic": _MESSAGES,
    "bedrock_invoke_anthropic": _MESSAGES,
    "bedrock_converse": _Paths(
        "inference_config.max_tokens",
        f"{_EXTRA}output_config.effort",
        "tool_config.tool_choice",
        "inference_config.stop_sequences",
        ("inference_config.", _EXTRA),
        _EXTRA,
    ),
    "gemini": _Paths(
        f"{_CONFIG}max_output_tokens",
        f"{_CONFIG}thinking_config.thinking_level",
        stop=f"{_CONFIG}stop_sequences",
        sampling=(_CONFIG,),
    ),
    "gemini_interactions": _Paths(
        f"{_CONFIG}max_output_tokens",
        f"{_CONFIG}thinking_level",
        stop=f"{_CONFIG}stop_sequences",
        sampling=(_CONFIG,),
    ),
}


def fit_settings(draft: Draft, model: Abilities, *, is_new: bool) -> None:
    """Change or take out each setting that the model refuses. `is_new`: the program has another."""
    paths = _PATHS.get(draft.dialect)
    if paths is None:
        return
    draft.is_sure = model.is_known
    _fit_effort(draft, model, paths.effort)
    if draft.maker == "openai":
        _fit_openai(draft, model)
    elif draft.maker == "anthropic":
        _fit_thinking(draft, model, paths.claude)
    else:
        _fit_gemini(draft, model)
    reasons = _reasons(draft, model, paths)
    _fit_sampling(draft, model, paths, reasons)
    _fit_limit(draft, model, paths.limit, needs_room=reasons and is_new)
    _fit_stop(draft, model, paths.stop)
    has_budget = draft.get(f"{paths.claude}thinking.type") == "enabled"
    if has_budget or not model.takes_forced_tool:
        _unforce_tool(draft, paths.choice)


def _reasons(draft: Draft, model: Abilities, paths: _Paths) -> bool:
    """Return whether the model will reason before it answers this request."""
    if draft.maker == "anthropic":
        kind = draft.get(f"{paths.claude}thinking.type")
        return kind in ("enabled", "adaptive") if kind else model.reasons_unasked
    if draft.get(f"{_CONFIG}thinking_config.thinking_budget") == 0:
        return False
    effort = draft.get(paths.effort)
    return effort != "none" if effort else model.reasons_unasked


def _fit_effort(draft: Draft, model: Abilities, path: str) -> None:
    effort = (string(draft.get(path)) or "").lower()
    if effort not in EFFORTS or effort in model.efforts:
        return
    if not model.efforts:
        draft.drop(path)
        return
    rank = EFFORTS.index
    nearest = min(model.efforts, key=lambda each: (abs(rank(each) - rank(effort)), rank(each)))
    draft.put(path, nearest, f"changed the reasoning effort from {effort} to {nearest}")


def _fit_openai(draft: Draft, model: Abilities) -> None:
    optional = ("reasoning.mode", "reasoning.context", "text.verbosity", "verbosity", "prediction")
    draft.drop(*(path for path in optional if path.rpartition(".")[2] not in model.extras))
    if not model.can_reason:
        draft.drop("reasoning")
        included = as_list(draft.get("include"))
        if rest := [each for each in included if str(each).startswith("reasoning.")]:
            kept = [each for each in included if each not in rest]
            draft.put("include", kept or None, "left out the request for encrypted reasoning")
    elif draft.dialect == "openai_chat":
        if (limit := draft.fields.pop("max_tokens", None)) is not None:
            draft.fields.setdefault("max_completion_tokens", limit)
            draft.note("renamed max_tokens to max_completion_tokens")
        is_routed = "/" in draft.model  # A router calls Responses by itself.
        if draft.has_tools and model.reasons_unasked and not is_routed:
            _fit_tools_in_chat(draft, model)


def _fit_tools_in_chat(draft: Draft, model: Abilities) -> None:
    if model.can_stop_reasoning:
        note = "turned reasoning off, as Chat Completions requires with tools"
        draft.put("reasoning_effort", "none", note)
    elif draft.model.startswith("gpt"):  # A gateway may call Responses by itself.
        draft.note(
            "kept it in Chat Completions, where OpenAI may refuse tools for this model "
            "(if so, add --dialect responses)"
        )


def _fit_thinking(draft: Draft, model: Abilities, prefix: str) -> None:
    if "speed" not in model.extras and draft.get(f"{prefix}speed") == "fast":
        draft.drop(f"{prefix}speed")
    path = f"{prefix}thinking"
    thinking = as_object(draft.get(path))
    kind, taken = thinking.get("type"), model.thinking_types
    if kind is None or kind in taken:
        return
    off = next((each for each in ("disabled", "between_tools") if each in taken), None)
    if kind == "enabled" and "adaptive" in taken:
        adaptive = {**without(thinking, "budget_tokens"), "type": "adaptive"}
        draft.put(path, adaptive, "changed thinking from a budget to adaptive")
    elif kind in ("disabled", "between_tools") and off:
        draft.put(path, {"type": off}, f"changed thinking from {kind} to {off}")
    else:
        draft.drop(path)


def _fit_gemini(draft: Draft, model: Abilities) -> None:
    thinking = f"{_CONFIG}thinking_config"
    if not model.can_reason:
        draft.drop(thinking)
    elif draft.get(f"{thinking}.thinking_budget") == 0 and not model.can_stop_reasoning:
        draft.drop(f"{thinking}.thinking_budget")


def _fit_sampling(draft: Draft, model: Abilities, paths: _Paths, reasons: bool) -> None:
    samples = model.samples_while_reasoning if reasons else model.samples
    for prefix in paths.sampling:
        if not (samples and model.takes_penalties):
            draft.drop(f"{prefix}presence_penalty", f"{prefix}frequency_penalty")
        if not samples:
            refused = [prefix + name for name in _SAMPLING]
            is_default = draft.get(refused[0]) == 1  # Every model takes that temperature.
            draft.drop(*refused[is_default:])
        heat, share = f"{prefix}temperature", f"{prefix}top_p"
        has_both = None not in (draft.get(heat), draft.get(share))
        if has_both and not model.takes_temperature_with_top_p:
            draft.drop(heat if draft.is_chosen(share) else share)


def _fit_limit(draft: Draft, model: Abilities, path: str, *, needs_room: bool) -> None:
    path = path if draft.get("max_completion_tokens") is None else "max_completion_tokens"
    limit, most = count(draft.get(path)), model.most_output_tokens
    if limit is None:
        return
    if most and limit > most:
        draft.put(path, most, f"lowered the token limit to {most:,}")
    elif needs_room and limit < _SMALL_LIMIT and not draft.is_chosen(path):
        note = f"raised the token limit by {_ROOM_TO_REASON:,}, since it covers reasoning too"
        draft.put(path, limit + _ROOM_TO_REASON, note)


def _fit_stop(draft: Draft, model: Abilities, path: str) -> None:
    stops, most = as_list(draft.get(path)), _MOST_STOPS.get(draft.maker or "")
    if not model.takes_stop:
        draft.drop(path)
    elif most and len(stops) > most:
        draft.put(path, stops[:most], f"sent only the first {most} stop sequences")


def _unforce_tool(draft: Draft, path: str) -> None:
    auto: object
    match draft.get(path):
        case {"type": "any" | "tool"} as choice:
            serial = present(disable_parallel_tool_use=choice.get("disable_parallel_tool_use"))
            auto = {"type": "auto", **serial}
        case {"any": _} | {"tool": _}:
            auto = {"auto": {}}
        case "required" | {"type": "function"}:
            auto = "auto"
        case _:
            return
    draft.put(path, auto, "let the model choose whether to call a tool, since it cannot be forced")
