"""Translates a request for one provider into the same request for another.

The request is read into a `NeutralRequest`, which holds only what all four targets can be asked.
Whatever does not fit is refused by name, unless it is known to be private to one provider.

The call is sent without streaming, and the program gets its reply streamed if it asked for that.
Anthropic and Gemini get all system messages at the start. Anthropic's output schema allows no
further properties, and has constraints such as `minimum` in its descriptions.

Dropped without a refusal are stream options, predictions, settings for routing, fallbacks and
accounts, speakers' names, image detail, deferred loading and output schemas of tools, `strict`
outside OpenAI, a result's error flag for OpenAI, and the ban on parallel calls for Gemini.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from playhead.dialects.calls import read_prompt
from playhead.dialects.edit import fields_of
from playhead.dialects.providers import default_url, parse_dialect
from playhead.dialects.translation import (
    to_anthropic,
    to_gemini,
    to_openai_chat,
    to_openai_responses,
)
from playhead.dialects.translation.history import read_history
from playhead.dialects.translation.options import dropped_fields, read_options
from playhead.dialects.translation.request import (
    NeutralRequest,
    Uncarried,
    read_tools,
    uncarried_field,
)
from playhead.dialects.wire import dump, string
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request
from playhead.model.messages import Reasoning
from playhead.model.paths import parse_path, with_value

__all__ = ["translate"]

_WRITERS = {
    "openai_chat": to_openai_chat.write_request,
    "openai_responses": to_openai_responses.write_request,
    "anthropic_messages": to_anthropic.write_request,
    "gemini": to_gemini.write_request,
}
# The targets' own settings. A translation drops them, unless the user has set them.
_OWN_SETTINGS = {
    "openai_chat": ("reasoning_effort", "seed", "verbosity", "service_tier"),
    "openai_responses": ("reasoning", "reasoning.effort", "text.verbosity", "service_tier"),
    "anthropic_messages": ("thinking", "output_config.effort", "speed"),
    "gemini": ("generationConfig.thinkingConfig", "generationConfig.seed"),
}
_IN_RESPONSES = {"reasoning_effort": "reasoning.effort", "verbosity": "text.verbosity"}


def translate(
    request: Request, *, dialect: str, model: str, chosen: Collection[str] = ()
) -> Request:
    """Return the request in another dialect, unstreamed and addressed to that provider's URL.

    It is not yet adapted to the model. A field at one of the `chosen` paths is never dropped.
    """
    dialect = parse_dialect(dialect)
    try:
        return _translated(request, dialect, model, chosen)
    except Uncarried as error:
        raise PlayheadError(
            f"This call cannot be sent to {model} ({dialect}): {error.what} cannot be carried.",
            error.hint or "Choose a model of the provider that the program calls.",
        ) from None


def _translated(request: Request, dialect: str, model: str, chosen: Collection[str]) -> Request:
    fields_of(request)  # Raises if it is not JSON.
    if "/responses/compact" in request.url:
        raise Uncarried("a compaction")
    if request.dialect == "embeddings":
        raise Uncarried("an embedding request")
    prompt = read_prompt(request)
    if request.dialect == "openai_completions" and len(prompt.messages) > 1:
        raise Uncarried("a batch of prompts")
    options = read_options(prompt)
    tools = read_tools(prompt, request.dialect, dialect)
    if options.allowed_tools:
        tools = [tool for tool in tools if tool.name in options.allowed_tools]
    if not tools:  # Providers refuse these where there are no tools.
        options = replace(options, tool_choice=None, parallel_calls=None)
    body = _WRITERS[dialect](
        NeutralRequest(model, read_history(tuple(prompt.messages)), tools, options)
    )
    left_out = options.left_out
    for path, value in dropped_fields(prompt).items():
        own = _IN_RESPONSES.get(path, path) if dialect == "openai_responses" else path
        if own == "reasoning.effort" or any(_overlap(path, each) for each in chosen):
            if own not in _OWN_SETTINGS[dialect]:
                raise uncarried_field(path)
            body = with_value(body, parse_path(own), value)
            left_out = [each for each in left_out if each != path]
    notes = [f"left out {path}" for path in left_out]
    if any(isinstance(part, Reasoning) for message in prompt.messages for part in message.parts):
        notes.append("left out the earlier model's reasoning")
    if request.dialect != "neutral":
        notes.insert(0, f"translated it to {dialect}")
    return Request(
        url=default_url(dialect, model),
        body=Body(dump(body)),
        dialect=dialect,
        adapted=tuple(notes),
        cut_at=tuple(filter(None, map(string, options.numbers.get("stop", ())))),
    )


def _overlap(one: str, other: str) -> bool:
    """Return whether two paths are the same, or one lies inside the other."""
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")
