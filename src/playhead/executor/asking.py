"""Puts one question of Playhead's own to a model of the user's choice. It is not recorded."""

from __future__ import annotations

from playhead import dialects
from playhead.dialects.choosing import dialect_for_model, parse_dialect
from playhead.executor import provider
from playhead.model.edits import SetModel
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.messages import Message, Prompt, Reply, Text


def ask_model(
    name: str,
    prompt: Prompt | str,
    *,
    base_url: str | None = None,
    dialect: str | None = None,
    key_env: str | None = None,
) -> Reply:
    """A text is sent as one user message. A provider's error is raised as a `PlayheadError`."""
    sent, headers = addressed(name, prompt, base_url=base_url, dialect=dialect, key_env=key_env)
    response = provider.send(sent, sent, headers)
    reply = dialects.read_reply(sent.dialect or "", response)
    if response.status != 200 or reply.error:
        raise PlayheadError(
            f"{name} did not answer (HTTP {response.status}): {reply.error or 'no reason given'}",
            "Check the model's name and its key, or try again later.",
        )
    return reply


def addressed(
    name: str,
    prompt: Prompt | str,
    *,
    base_url: str | None = None,
    dialect: str | None = None,
    key_env: str | None = None,
) -> tuple[Request, dict[str, str]]:
    """Sends nothing, and so tells for free whether the model has an address and a key."""
    if isinstance(prompt, str):
        prompt = Prompt(model=name, messages=(Message("user", (Text(prompt),)),))
    if dialect:
        dialect = parse_dialect(dialect)
    else:
        # A server that is named by its address most often speaks OpenAI's format, for any model.
        dialect = "openai_chat" if base_url else dialect_for_model(name, "openai_chat")
    model = SetModel(name, base_url, dialect, key_env)
    return provider.prepared(dialects.neutral_request(prompt), model)
