"""Models' names: who makes the model, and where the URLs of Google, Bedrock and Azure hold it."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

_PLACES = re.compile(
    r"/(?:models|tunedModels|endpoints)/(?P<google>[^/:?#]+)(?::|%3A)[a-zA-Z]+(?:$|[?#])"
    r"|/model/(?P<bedrock>[^?#]+)/(?:converse|invoke)[a-z-]*(?:$|[?#])"
    r"|/openai/deployments/(?P<azure>[^/?#]+)/"
)
# The open-weight gpt-oss models are served by everyone but OpenAI.
_FAMILIES = re.compile(
    r"(?:^|^ft:|[/.])(?:(?P<openai>gpt-(?!oss)|chatgpt-|codex-|o\d(?=$|[-:]))"
    r"|(?P<anthropic>claude-)|(?P<google>gemini-)|(?P<deepseek>deepseek-))"
)


def maker_and_name(model: str) -> tuple[str | None, str]:
    """Return who makes a model, if that is known, and the maker's own name for it.

    Routers and clouds put a prefix before that name, and a version after it.
    """
    model = model.strip().lower()
    found = _FAMILIES.search(model)
    if not found:
        return None, model
    name = re.sub(r"(-v\d+)?(:.*)?$", "", model[found.start(found.lastgroup or 0) :], count=1)
    is_claude = found.lastgroup == "anthropic"
    return found.lastgroup, re.sub(r"[.@]", "-", name) if is_claude else name


def model_in(url: str) -> str | None:
    """Return the model or deployment that a URL names, or None."""
    found = _PLACES.search(url)
    return unquote(found[found.lastgroup or 0]) if found else None


def with_model(url: str, name: str) -> str:
    """Return the URL with another model's name, or unchanged if it names no model."""
    found = _PLACES.search(url)
    if not found:
        return url
    if found.lastgroup == "google":
        name = name.removeprefix("models/")
    start, end = found.span(found.lastgroup or 0)
    return url[:start] + quote(name, safe="@") + url[end:]
