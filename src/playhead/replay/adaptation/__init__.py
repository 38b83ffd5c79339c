"""Adapts a live request to its model, so that the provider takes it.

Every request that a fork or Playhead itself sends goes through `adapt`. It chooses the wire format,
translates, and changes only what the model would refuse. `Request.adapted` says what that was.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection
from dataclasses import replace

from playhead.dialects.calls import read_settings
from playhead.dialects.edit import NotEditable
from playhead.dialects.providers import (
    default_url,
    dialect_for_model,
    is_openai_model,
    responses_beside,
)
from playhead.dialects.translation import translate
from playhead.model.edits import SetModel
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.replay.adaptation import history
from playhead.replay.adaptation.abilities import abilities_of
from playhead.replay.adaptation.draft import Draft
from playhead.replay.adaptation.settings import fit_settings

# The settings that decide which others a model takes.
_REASONING = ("thinking", "reasoning", "effort")


def adapt(request: Request, model: SetModel | None, chosen: Collection[str] = ()) -> Request:
    """Return an edited request as its model takes it, perhaps in another dialect.

    `model` is given if it is not the program's own, and `chosen` has the paths of `--set`. Raise if
    the request cannot be carried, or if the model is known to refuse a chosen value.
    """
    if model:
        request = _in_its_dialect(request, model, chosen)
    try:
        draft = Draft(request, chosen)
    except NotEditable:
        if model:
            raise
        return request
    history.fit_any_history(draft)
    history.ask_for_json(draft)
    is_new = model is not None or "model" in chosen
    if is_new or any(word in path.lower() for path in chosen for word in _REASONING):
        abilities = abilities_of(draft.model)
        if abilities and (is_new or abilities.is_known):
            fit_settings(draft, abilities, is_new=is_new)
        if is_new:
            history.fit_history(draft, abilities)
    return draft.finished()


def adaptations(request: Request) -> str:
    """Return the sentence that tells the user what was adapted in a request."""
    return f"adapted the request to {read_settings(request).model}: {'; '.join(request.adapted)}."


def _in_its_dialect(request: Request, model: SetModel, chosen: Collection[str]) -> Request:
    dialect = model.dialect or dialect_for_model(model.name, request.dialect or "")
    if dialect == "openai_chat" and not model.dialect and (url := _responses_url(request, model)):
        with contextlib.suppress(PlayheadError):  # Responses lacks some fields, such as `n`.
            made = translate(request, dialect="openai_responses", model=model.name, chosen=chosen)
            return replace(made, url=url)
    if dialect == request.dialect:
        _require_same_body(dialect, model.name)
        return request
    return translate(request, dialect=dialect, model=model.name, chosen=chosen)


def _require_same_body(dialect: str, model: str) -> None:
    """Raise if Bedrock's invoke takes another body for this model than the program writes."""
    if not dialect.startswith("bedrock_invoke") or model.startswith("arn:"):
        return
    if any((family in model) != dialect.endswith(family) for family in ("anthropic", "nova")):
        raise PlayheadError(
            f"On Bedrock's invoke, {model} takes another body than the program's model does.",
            "Choose a model of the same family, or name one that its maker serves.",
        )


def _responses_url(request: Request, model: SetModel) -> str | None:
    """Return where to call one of OpenAI's reasoning models in Responses, if it is such a one.

    Some of those are served only there, and the others reason with tools only there.
    """
    if not is_openai_model(model.name):
        return None
    url: str | None = default_url("openai_responses", model.name)
    if model.base_url or request.dialect == "openai_chat":
        url = responses_beside(model.base_url or request.url, os.environ)
    abilities = abilities_of(model.name) if url else None
    return url if abilities and abilities.can_reason else None
