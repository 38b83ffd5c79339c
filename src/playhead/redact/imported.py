"""Finds the credentials that another tool logged, and replaces them wherever they occur."""

from __future__ import annotations

import re
from typing import Any, TypeVar, cast

from playhead.dialects.wire import dump
from playhead.redact.credentials import is_secret_field, is_secret_header
from playhead.redact.secrets import Secrets

_Value = TypeVar("_Value")

_URL = re.compile(r"""://(?:[^\s/:@"']*:([^\s/@"']+)@)?[^\s"'<>\\]*""")
# A field of JSON or of a Python dict that was logged as text, perhaps more than once over.
_FIELD = re.compile(r"""([\w-]{6,63})\\*["']\s*:\s*\\*["']([^"'\\]{8,})""")
_HINTS = ("key", "token", "secret", "authorization", "cookie")


def without_credentials(value: _Value) -> _Value:
    """Return a JSON value with each credential that is found in it replaced throughout."""
    secrets = Secrets.of_elsewhere()
    _learn(value, secrets)
    whole = dump(value)
    return value if secrets.scrub(whole) == whole else cast(_Value, _scrubbed(value, secrets))


def _learn(value: Any, secrets: Secrets) -> None:
    if isinstance(value, str):
        _learn_text(value, secrets)
    elif isinstance(value, list):
        for item in value:
            _learn(item, secrets)
    elif isinstance(value, dict):
        # HAR lists its headers as pairs, and OTLP and Jaeger their attributes.
        if "value" in value and isinstance(name := value.get("name", value.get("key")), str):
            _learn_field(name, value["value"], secrets, header="name" in value)
        for key, item in value.items():
            _learn_field(key, item, secrets, header=False)
            _learn(item, secrets)


def _learn_field(key: str, value: Any, secrets: Secrets, *, header: bool) -> None:
    name = key.rpartition(".")[2].lower()
    header = header or ".header" in key
    if name.endswith(_HINTS) and (is_secret_field(name) or (header and is_secret_header(name))):
        secrets.learn_headers((name, text) for text in _texts(value))


def _texts(value: Any) -> list[str]:
    """Return the strings in a value, unwrapping OTLP's containers. A JSON Schema has none."""
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    if isinstance(value, dict):
        return _texts([value.get(key) for key in ("stringValue", "arrayValue", "values")])
    return [value] if isinstance(value, str) else []


def _learn_text(text: str, secrets: Secrets) -> None:
    if len(text) < 16:
        return
    for url in _URL.finditer(text):
        secrets.clean_url(url[0])
        secrets.learn(url[1] or "")
    lower = text.lower()
    if any(hint + end in lower for hint in _HINTS for end in "\"'\\"):
        for field in _FIELD.finditer(text):
            _learn_field(field[1], field[2], secrets, header=False)


def _scrubbed(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, str):
        return secrets.scrub(value.encode(errors="surrogatepass")).decode(errors="surrogatepass")
    if isinstance(value, list):
        return [_scrubbed(item, secrets) for item in value]
    if isinstance(value, dict):
        return {key: _scrubbed(item, secrets) for key, item in value.items()}
    return value
