"""Reads a request's options, such as limits and sampling, in any dialect's spelling."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from playhead.dialects.gemini import camel
from playhead.dialects.translation import request
from playhead.dialects.translation.request import RequestSettings, uncarried_field
from playhead.dialects.wire import Json, as_list, as_object, string
from playhead.model.messages import Prompt

# Objects that only group other fields.
_GROUPS = {
    "generationConfig",
    "toolConfig",
    "inferenceConfig",
    "additionalModelRequestFields",
    "options",
    "text",
    "outputConfig",
}
# Fields are looked up in camel case, whichever way the dialect spells them.
_NUMBERS = {
    **dict.fromkeys(
        ("maxTokens", "maxCompletionTokens", "maxOutputTokens", "numPredict"), "max_tokens"
    ),
    **dict.fromkeys(("maxNewTokens", "maxGenLen"), "max_tokens"),
    "temperature": "temperature",
    "topP": "top_p",
    "topK": "top_k",
    "stop": "stop",
    "stopSequences": "stop",
    "presencePenalty": "presence_penalty",
    "frequencyPenalty": "frequency_penalty",
}
_FORMATS = ("responseFormat", "format", "outputFormat")
_SCHEMAS = ("responseSchema", "responseJsonSchema")
_CHOICES = ("toolChoice", "functionCall", "functionCallingConfig")
_MODES = {
    "auto": "auto",
    "validated": "auto",
    "any": "required",
    "required": "required",
    "none": "none",
    "1": "auto",
    "2": "required",
    "3": "none",
}
# Accounts, routing, caching and transport.
_DROPPED = {
    "model",
    "user",
    "metadata",
    "labels",
    "requestMetadata",
    "store",
    "serviceTier",
    "speed",
    "safetyIdentifier",
    "safetySettings",
    "inferenceGeo",
    "performanceConfig",
    "provider",
    "models",
    "transforms",
    "usage",
    "anthropicVersion",
    "anthropicBeta",
    "keepAlive",
    "numCtx",
    "cacheControl",
    "promptCacheKey",
    "promptCacheRetention",
    "promptCacheOptions",
    "streamOptions",
    "include",
    "truncation",
    "prediction",
    "background",
    "backgroundOptions",
    "storageRouting",
    "diagnostics",
    "fallbacks",
    "fallbackCreditToken",
    "resumption",
    "billingPolicy",
    "serverTimeoutMinutes",
    "schemaVersion",
}
# The tuning of one provider's models. It is dropped too, and the user is told.
_TUNING = {
    "seed",
    "verbosity",
    "reasoning",
    "reasoningEffort",
    "reasoningConfig",
    "thinking",
    "thinkingConfig",
    "thinkingLevel",
    "thinkingSummaries",
    "think",
    "effort",
}
# Values that ask for nothing, beside false, zero and empty ones.
_DEFAULTS: Json = {
    "n": 1,
    "candidateCount": 1,
    "topP": 1,
    "numPredict": -1,
    "modalities": ["text"],
    "responseModalities": ["TEXT"],
    "responseMimeType": "text/plain",
}


def read_options(prompt: Prompt) -> RequestSettings:
    """Return a request's options.

    Raise `Uncarried` for a field that has no counterpart.
    """
    numbers: Json = {}
    found: Json = {}
    paths: dict[str, str] = {}
    left_out = []
    for path, name, value in _fields(prompt.params):
        if value is None or name in _DROPPED or value == _DEFAULTS.get(name):
            continue
        if name in _TUNING:
            left_out.append(path)
        elif name == "parallelToolCalls":
            found[name] = value
        elif not value and name != "temperature":
            continue
        elif name in _NUMBERS:
            numbers[_NUMBERS[name]] = as_list(value) if _NUMBERS[name] == "stop" else value
            paths[_NUMBERS[name]] = path
        elif name in _CHOICES:
            found.update(_read_choice(path, value, prompt.forced_tool))
        else:
            found.update(_read_format(path, name, value))
            paths["format"] = path
    return RequestSettings(
        numbers=numbers,
        paths=paths,
        tool_choice="required" if prompt.forced_tool else found.get("mode"),
        forced_tool=prompt.forced_tool,
        allowed_tools=as_list(found.get("allowed")),
        parallel_calls=found.get("parallelToolCalls"),
        wants_json="json" in found,
        schema=found.get("schema"),
        schema_name=string(found.get("name")) or "response",
        strict=bool(found.get("strict")),
        left_out=left_out,
    )


def dropped_fields(prompt: Prompt) -> Json:
    """Return the settings that a translation goes without, by their paths."""
    return {
        path: value
        for path, name, value in _fields(prompt.params)
        if value is not None and name != "model" and name in _DROPPED | _TUNING
    }


def _fields(params: Json, prefix: str = "") -> Iterator[tuple[str, str, Any]]:
    for key, value in params.items():
        (name,) = camel({key: value})
        if name in _GROUPS and isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, name, value


def _read_choice(path: str, value: Any, forced_tool: str | None) -> Json:
    choice = camel(value)
    serial = {"parallelToolCalls": False} if choice.get("disableParallelToolUse") else {}
    if forced_tool:
        return serial
    if "mode" in (allowed := as_object(choice.get("allowedTools"))):  # Gemini's Interactions API.
        choice = {"mode": allowed["mode"], "allowedFunctionNames": allowed.get("tools")}
    # Bedrock names the mode with the object's only key.
    named = choice.get("type") or choice.get("mode") or next(iter(choice), value)
    mode = _MODES.get(str(named).lower())
    if not mode:
        raise uncarried_field(path)
    return {"mode": mode, "allowed": choice.get("allowedFunctionNames"), **serial}


def _read_format(path: str, name: str, value: Any) -> Json:
    if name in _SCHEMAS:
        return {"json": True, "schema": request.from_gemini(as_object(value))}
    if name == "responseMimeType" and value == "application/json":
        return {"json": True}
    match value if name in _FORMATS else None:
        case {"type": "text", "mime_type": "application/json"}:
            return {"json": True, "schema": value.get("schema")}
        case {"type": "text"}:
            return {}
        case "json" | {"type": "json_object"}:
            return {"json": True}
        case {"json_schema": {"schema": dict(schema)} as spec} | ({"schema": dict(schema)} as spec):
            return {**as_object(spec), "json": True, "schema": schema}
        case {"type": "object"}:  # Ollama takes the schema itself.
            return {"json": True, "schema": value}
    raise uncarried_field(path)
