"""Writes a call as a request for Gemini."""

from __future__ import annotations

import mimetypes
from dataclasses import replace

from playhead.dialects import gemini
from playhead.dialects.translation.request import (
    NeutralRequest,
    described,
    images_in,
    inline_data,
    system_and_turns,
    write_numbers,
)
from playhead.dialects.wire import Json, present
from playhead.model.messages import Image, Part, ToolCall, ToolResult


def write_request(call: NeutralRequest) -> Json:
    options = call.options
    config = write_numbers(
        options,
        "temperature",
        max_tokens="maxOutputTokens",
        top_p="topP",
        top_k="topK",
        stop="stopSequences",
        presence_penalty="presencePenalty",
        frequency_penalty="frequencyPenalty",
    )
    if options.wants_json:
        config |= present(responseMimeType="application/json", responseJsonSchema=options.schema)
    functions = [{**described(tool), "parametersJsonSchema": tool.schema} for tool in call.tools]
    mode = {"auto": "AUTO", "required": "ANY", "none": "NONE"}.get(options.tool_choice or "")
    allowed = [options.forced_tool] if options.forced_tool else None
    system, turns = system_and_turns(call.messages)
    return present(
        systemInstruction={"parts": [{"text": system}]} if system else None,
        contents=[_write_content(is_model, parts) for is_model, parts in turns],
        tools=[{"functionDeclarations": functions}] if functions else None,
        toolConfig=mode
        and {"functionCallingConfig": present(mode=mode, allowedFunctionNames=allowed)},
        generationConfig=config or None,
    )


def _write_content(is_model: bool, parts: list[Part]) -> Json:
    if is_model:
        # Calls and results are paired by their order, and not every endpoint takes ids.
        said = [replace(part, id=None) if isinstance(part, ToolCall) else part for part in parts]
        return {"role": "model", "parts": gemini.write_parts(said)}
    results = tuple(part for part in parts if isinstance(part, ToolResult))
    ordered = [*results, *images_in(results), *parts[len(results) :]]
    return {"role": "user", "parts": list(map(_write_part, ordered))}


def _write_part(part: Part) -> Json:
    match part:
        case Image() if inline := inline_data(part):
            return {"inlineData": {"mimeType": inline[0], "data": inline[1]}}
        case Image(url):
            media_type = mimetypes.guess_type(url.partition("?")[0])[0] or "image/jpeg"
            return {"fileData": {"mimeType": media_type, "fileUri": url}}
        case ToolResult(_, name, text, is_error):
            response = gemini.write_response(text, is_error)
            return {"functionResponse": {"name": name, "response": response}}
    return gemini.write_parts([part])[0]
