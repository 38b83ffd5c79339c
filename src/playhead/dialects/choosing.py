"""Chooses a dialect from the user's words or from a model's name."""

from __future__ import annotations

import re

from playhead.model.errors import PlayheadError

DIALECT_CHOICES = ("openai_chat", "openai_responses", "anthropic_messages", "gemini")

_SHORT_NAMES = {
    "openai": "openai_chat",
    "chat": "openai_chat",
    "responses": "openai_responses",
    "anthropic": "anthropic_messages",
    "google": "gemini",
}


def parse_dialect(text: str) -> str:
    """Return the full name of a dialect that calls can be translated to, or raise."""
    name = re.sub(r"[-\s]", "_", text.strip().lower())
    name = _SHORT_NAMES.get(name, name)
    if name not in DIALECT_CHOICES:
        raise PlayheadError(
            f"{text!r} is not a dialect that a call can be translated to.",
            f"Use one of {', '.join(DIALECT_CHOICES)}.",
        )
    return name


def is_openai_model(name: str) -> bool:
    # The open-weight models are served by everyone but OpenAI.
    return bool(re.fullmatch(r"ft:.+|(gpt-(?!oss)|chatgpt-|codex-)[\w.-]+|o\d(-[\w.-]+)?", name))


def dialect_for_model(name: str, current: str) -> str:
    """Return the dialect in which to call a model, for a program that speaks `current`.

    Routers, Bedrock and Ollama write names with a prefix or a tag. Those keep the current dialect.
    """
    name = name.strip().lower()
    if current == "embeddings":
        return current
    if re.fullmatch(r"claude-[\w.@-]+", name):
        return current if current == "vertex_anthropic" else "anthropic_messages"
    if re.fullmatch(r"(models/)?gemini-[\w.-]+", name):
        return "gemini"
    if not is_openai_model(name):
        return current
    if current in ("openai_chat", "openai_responses"):
        return current
    if "instruct" in name and current == "openai_completions":
        return current
    return "openai_responses" if re.search(r"codex|-pro\b", name) else "openai_chat"
