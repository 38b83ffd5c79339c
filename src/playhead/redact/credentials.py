"""Recognizes credentials by their names and their form."""

from __future__ import annotations

import json
import re
from binascii import b2a_base64
from collections.abc import Mapping
from functools import lru_cache

REDACTED = "[REDACTED]"
UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

FIELD = (
    r"(?:[\w-]*[_-])?(?:api[_-]?key|(?:access|refresh|id|auth|session|security|bearer)[_-]?token"
    r"|client[_-]?secret|secret[_-]?(?:access[_-]?)?key|private[_-]?key|authorization|cookie)"
)
_HEADER = r"(?:.*-)?(?:authorization|cookie|api-?key|subscription-key|token|secret)"
IS_VARIABLE = re.compile(r"(?:.*_)?(?:(?:API|ACCESS|SECRET)_?KEY(?:_ID)?|TOKEN|SECRET|PASSWORD)")
PASSWORDS = (
    *("password", "passwd", "passphrase", "passcode"),
    *("passwort", "kennwort", "contraseña", "mot de passe", "senha", "пароль", "密码"),
)
_PASSWORD = "|".join(PASSWORDS)
# The ids of what a model's provider stores. A request that lacks one is refused.
PROVIDERS_ID = (
    r"(?:call|(?:srv|mcp)?toolu|tooluse|msg|resp|req|rs|fc|ws|ci|ig|ctc|mcp[a-z]?|cmp|chatcmpl|cmpl"
    r"|gen|asst|thread|run|step|conv|item|vs|file|batch|cntr|container|org|proj|pmpt|ft|arn)[_:-]"
)

_MOST_NESTED = 4  # JSON in a tool's result, in a message, in a request: each escapes it again.
# How a name ends, once `name_of` has written it with underscores.
_CERTAIN = (
    rf"(?:{_PASSWORD}|secret|apikey|(?:^|_)(?:authorization|cookie|psk|(?:api|secret|private)_key"
    r"|(?:secret_)?access_?key(?:_id)?|(?:access|refresh|id|auth|session|security|bearer)_?token))$"
)
_SHORT_PASSWORD = r"(?:^|_)(?:pass|pwd|pw|pin)$"
_KEY = (
    r"(?:^|_)(?:key|key_data|auth|credentials?|creds|dsn|(?:web)?hook|salt|pepper|hmac|licen[cs]e"
    r"|app_?id|j?sess(?:ion)?id)$|token$"
)
_NO_KEY = (
    r"(?:^|_)(?:page|next|continuation|cursor|sync|idempotency|cache|public|pub|partition|sort|row"
    r"|primary|foreign|object|s3|file|item|issue|project|ssh_host|[bep]os|pad|stop)_?(?:key|token)$"
    r"|driv"
)


@lru_cache(maxsize=1024)
def is_secret_field(name: str) -> bool:
    name = name.rpartition(":")[2].strip("()")  # A state's key may have a scope: `user:api_key`.
    return len(name) < 64 and re.fullmatch(FIELD, name, re.IGNORECASE) is not None


@lru_cache(maxsize=1024)
def is_secret_header(name: str) -> bool:
    return re.fullmatch(_HEADER, name, re.IGNORECASE) is not None


def credential_names(environ: Mapping[str, str]) -> list[str]:
    """Return the sorted names of the non-empty variables that a replay gives a stand-in for."""
    return sorted(name for name in environ if IS_VARIABLE.fullmatch(name) and environ[name])


def name_of(spelled: str) -> str:
    """Return `dbPassword`, `DB-PASSWORD` or `db.password` as `db_password`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\s.-]+", "_", spelled).lower()


@lru_cache(maxsize=4096)
def named_as(name: str) -> str | None:
    """Return what a name says of its value, or None if it says nothing.

    A `secret` is one, whatever it looks like. A `password` or a `token` is one if it looks so:
    `pass` may also hold a test's result, and `key` a column's name.
    """
    name = re.sub(r"_?\d+$", "", name_of(name))
    if re.search(_CERTAIN, name):
        return "secret"
    if re.search(_SHORT_PASSWORD, name):
        return "password"
    return "token" if re.search(_KEY, name) and not re.search(_NO_KEY, name) else None


def is_typed_secret(prompt: str, answer: str) -> bool:
    """Return whether a prompt's last line asks for a password or a key, and the answer is one."""
    line, answer = prompt.strip().rpartition("\n")[2][-80:].lower(), answer.strip()
    if not answer or re.search(r"\by(?:es)?/no?\b", line):
        return False
    if re.search(rf"{_PASSWORD}|(?<![a-z])(?:pwd|pass|pin|otp|2fa|mfa)\b", line):
        return " " not in answer or "phrase" in line
    return re.search("secret|token|key|credential", line) is not None and is_random(answer, 8)


def is_credential(value: str) -> bool:
    """Return whether a value could be a real credential, and is safe to replace everywhere."""
    # Stand-ins such as `ollama` and `postgres` are words, and would be cut out of honest text.
    return not (len(value) < 8 or (len(value) < 12 and value.isalpha()) or "REDACTED" in value)


def is_random(text: str, least: int = 16) -> bool:
    """Return whether a text of at least that length looks generated, and not chosen by a person.

    A generated one keeps changing between digits, capitals and small letters.
    """
    if len(text) < least or not re.fullmatch(r"[!-~]+", text):
        return False
    changes = len(re.findall(r"[0-9](?=[A-Za-z])|[A-Za-z](?=[0-9])", text))
    is_unbroken = re.search(r"(?![A-Za-z][a-z]*\b)\b\w{8}", text)  # And that is no word.
    if changes >= max(3, len(text) / (5 if is_unbroken else 3)):
        return True
    capitals, small = (len(re.findall(kind, text)) for kind in ("[A-Z]", "[a-z]"))
    in_words = sum(map(len, re.findall(r"[A-Za-z][a-z]{3,}|\b[A-Z]{3,}\b", text)))
    is_mixed = min(capitals, small) >= len(text) / 6 and len(re.findall("[a-z][A-Z]", text)) > 1
    if is_unbroken and is_mixed and in_words < len(text) * 0.45 and len(text) >= 16:
        return True
    if re.search(UUID, text):
        return True
    for run in re.findall(r"[A-Za-z0-9]{16,}", text):
        letters = re.sub("[0-9]", "", run)
        vowels = len(re.findall("(?i)[aeiou]", letters))
        if letters and vowels < len(run) * 0.27:  # Words have more.
            return len(letters) < len(run) or len(run) >= 20
    return False


@lru_cache(maxsize=1024)
def spellings(value: str) -> tuple[str, ...]:
    """Return a value as it is, and as JSON, Python, a URL, HTML and base64 write it."""
    data = value.encode(errors="replace")
    found = [value]
    if len(data) >= 12:
        found.append(b2a_base64(data).decode().rstrip("=\n"))
    if not re.fullmatch(r"(?a)[\w.-]*", value):
        from urllib.parse import quote, quote_plus

        marked_up = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        quoted = marked_up.replace('"', "&quot;").replace("'", "&#x27;")
        by_jinja = marked_up.replace('"', "&#34;").replace("'", "&#39;")
        found += (json.dumps(value)[1:-1].replace("/", "\\/"), repr(value)[1:-1])
        found += (quote(data, safe=""), quote(data), quote_plus(data), marked_up, quoted, by_jinja)
        for _ in range(_MOST_NESTED):
            again = [
                json.dumps(f, ensure_ascii=only)[1:-1] for f in found for only in (True, False)
            ]
            found = list(dict.fromkeys((*found, *again)))
    return tuple(found)
