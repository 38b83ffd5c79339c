"""Reads and replaces the model's name in the URLs of Google, Bedrock and Azure."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

_PLACES = re.compile(
    r"/(?:models|tunedModels|endpoints)/(?P<google>[^/:?#]+)(?::|%3A)[a-zA-Z]+(?:$|[?#])"
    r"|/model/(?P<bedrock>[^?#]+)/(?:converse|invoke)[a-z-]*(?:$|[?#])"
    r"|/openai/deployments/(?P<azure>[^/?#]+)/"
)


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
