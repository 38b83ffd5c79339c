"""Redacts stored values, so that they can still be rebuilt."""

from __future__ import annotations

from base64 import b64decode, b64encode
from itertools import starmap
from typing import Any

from playhead.model.values import TAG
from playhead.redact.text import Redactor

# Types that cannot be made from a placeholder. The program gets it as text.
_STRICT = frozenset(
    ("enum", "int", "float", "complex", "decimal", "fraction", "uuid", "numpy", "subclass")
) | {"datetime", "date", "time", "timedelta"}


def redact_bytes(redactor: Redactor, data: bytes, kind: str | None = None) -> bytes:
    """Redact bytes as UTF-8 text, keeping any bytes that do not decode."""
    text = data.decode(errors="surrogateescape")
    return redactor.field(kind, text).encode(errors="surrogateescape")


def redact_value(redactor: Redactor, value: Any, kind: str | None = None) -> Any:
    """Return a redacted copy of plain or tagged JSON. `kind` is that of the field that holds it."""
    if isinstance(value, str):
        return redactor.field(kind, value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return redactor.number(kind, repr(value)) or value
    if isinstance(value, list | tuple):
        flags = (_flag_kind(redactor, before) for before in (None, *value))
        return [redact_value(redactor, v, kind or f) for v, f in zip(value, flags, strict=False)]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get(TAG), str) and "value" in value:
        return _tagged(redactor, value, kind)
    pairs = dict(_pair(redactor, key, item, kind) for key, item in value.items())
    for name in pairs.keys() & {"value", "Value"}:
        for beside in filter(None, starmap(redactor.rules.kind_beside, value.items())):
            if isinstance(value[name], str) and kind != "field":
                pairs[name] = redactor.field(beside, value[name])
    return pairs


def _pair(redactor: Redactor, key: Any, item: Any, kind: str | None) -> tuple[Any, Any]:
    if kind != "field":  # Only the user's fields are hidden with all that is in them.
        kind = redactor.rules.kind_under(key, item)
    return redact_value(redactor, key), redact_value(redactor, item, kind)


def _flag_kind(redactor: Redactor, word: Any) -> str | None:
    is_flag = isinstance(word, str) and word.startswith("--") and "=" not in word
    return redactor.rules.field_kind(word[2:]) if is_flag else None


def _tagged(redactor: Redactor, stored: dict[str, Any], kind: str | None) -> Any:
    tag, before = stored[TAG], stored["value"]
    value: Any
    try:
        if tag in ("bytes", "bytearray"):
            value = b64encode(
                redact_bytes(redactor, b64decode(before, validate=True), kind)
            ).decode()
        elif tag == "dict":
            value = [list(_pair(redactor, key, item, kind)) for key, item in before]
        else:
            value = redact_value(redactor, before, kind)
    except (ValueError, TypeError):  # Plain JSON that happens to have these keys.
        value = redact_value(redactor, before, kind)
    if tag in _STRICT and value != before:
        return value
    whole = ("args", "fields", "private", "str", "returned", "received")  # The rest name the type.
    return {
        key: value if key == "value" else redact_value(redactor, v, kind if key in whole else None)
        for key, v in stored.items()
    } | {TAG: tag}
