"""Takes the passwords and private keys out of a file that is kept, and puts them back."""

from __future__ import annotations

import re
from collections.abc import Callable

from playhead.redact.credentials import REDACTED, is_credential, is_random, named_as

_MARK = REDACTED.encode()
_SETTINGS_FILE = (
    r"(?i)(?:\.(?:ya?ml|ini|cfg|cnf|conf|config|toml|json|properties|xml|tfvars|tfstate)"
    r"|/\.\w+rc|/config)(?:\.(?:bak|old|orig|tmp|local))?$"
)
_MOST_BYTES = 1 << 20
_HINTS = (b"pass", b"pw", b"secret", b"key", b"token", b"auth", b"@")
# `name: value`, `name = value` or `<name>value`, with or without quotes.
_SETTING = (
    rb"""(?<![\w.-])([\w.-]{2,64})(?:["']?[ \t]*[:=][ \t]*|>)"""
    rb"""(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|(?=([^\s"'<{\[][^\s<]{0,200})))"""
)
_IN_ADDRESS = rb"(://[^\s/:@\"']*:)[^\s/@\"'$]+(?=@)"
_PRIVATE_KEY = (
    rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
    rb"(?:[\w\s+/=\\:,]|-(?!----)){40,}-----END [A-Z ]*-----"
)
# A reference to a secret, a word of the language, or a label that is shown to people.
_NO_SECRET = (
    r"(?i)[$%!*&{|>].*|.*(?:REDACTED|\s.*\s).*|(?:true|false|null|none),?|\w*pass\w*(?<!\d)"
)


def without_passwords(path: str, data: bytes) -> bytes:
    """Return a file's content without private keys, and a settings file's without passwords."""
    if b"PRIVATE KEY" in data:
        data = re.sub(_PRIVATE_KEY, _MARK, data)
    if len(data) > _MOST_BYTES or not re.search(_SETTINGS_FILE, path):
        return data
    lower = data.lower()
    if not any(hint in lower for hint in _HINTS):
        return data
    parts: list[bytes] = []
    at = 0
    for found in re.finditer(_SETTING, data):
        start, end = found.span(found.lastindex or 0)
        if start >= at and _is_secret(found[1].decode(), data[start:end].decode(errors="replace")):
            parts += (data[at:start], _MARK)
            at = end
    return re.sub(_IN_ADDRESS, rb"\1" + _MARK, b"".join((*parts, data[at:])))


def _is_secret(name: str, value: str) -> bool:
    said = named_as(name)
    if not said or len(value) < 4 or re.fullmatch(_NO_SECRET, value):
        return False
    if said == "token":  # A program's saved state is full of ids that are called `key`.
        return name.lower() != "key" and is_random(value)
    return said == "secret" or not (value.isalpha() or value[0] in "/~.")


def with_secrets_of(today: bytes, kept: bytes, learn: Callable[[str], object]) -> bytes:
    """Put back into a kept content each value that today's file has after the same words."""
    data, *pieces = kept.split(_MARK)
    for piece in pieces:
        words = data.rpartition(b"\n")[2][-16:].lstrip() or data[-16:]
        pattern = re.escape(words) or b"^"
        values = re.findall(b"%b(%b|%b)" % (pattern, _PRIVATE_KEY, _up_to(piece[:1])), today)
        if words and len(values) == kept.count(words):  # Then each has its place in the order.
            values = values[data.count(words) - 1 :][:1]
        value = values[0] if len(set(values)) == 1 else b""
        is_named = re.search(rb"""[:=>][ \t"']*\Z""", words)
        if not (value and (is_named or is_credential(value.decode(errors="replace")))):
            value = _MARK
        learn(value.decode(errors="replace"))
        data += value + piece
    return data


def _up_to(following: bytes) -> bytes:
    """Return the pattern of a value that this character ends."""
    if following in (b'"', b"'"):
        return rb"(?:[^%b\\\n]|\\.)+" % following
    return rb"[^\s%b]+" % re.escape(b"" if following.isalnum() else following)
