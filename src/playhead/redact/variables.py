"""Finds the secrets in environment variables and dotenv files, by their names and their values."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache

from playhead.redact.credentials import (
    IS_VARIABLE,
    PROVIDERS_ID,
    is_credential,
    is_random,
    name_of,
    named_as,
)
from playhead.workspace.location import project_root

# They name things. A fork needs such a value, in a request that it edits or a call that it runs.
_PUBLIC = (
    r"^_?playhead|^(?:old)?pwd$|^ls_colors$|(?:^|_)(?:ids?|[gu]uid|sha\d*|commit|digest|revision"
    r"|ref|branch|tag|version|model|deployment|engine|(?:host|user)?name|host|address|bucket|index"
    r"|project|org|organization|arn|image|path|dir|file|base|base_url|endpoint|traceparent|test)$"
)
# They say how a secret is used, or mean a model's tokens.
_SETTING = (
    r"(?:^|_)(?:use|require|enable|has|max|min|num|[bep]os|pad|stop|first|second|last)"
    r"_(?:token|secret|password|pass)$"
)
_HINT = r"(?:^|_)(?:passw(?:or)?d|pass|pwd|secret|api_?key)_|(?:ssh|db|pg|sql|user|admin|root)pass$"
_PHRASE = r"mnemonic|(?:seed|recovery)_(?:phrase|words)"
_LOGIN = r"[\w.-]+:(\S+)@(?:tcp|unix)\(|(?:jdbc:oracle:\w+:)?\w+/([^\s/]+)@(?://)?[\w.-]+:\d"
_USER_AND_PASSWORD = r"[\w.@-]+:([^\s:/]+)"
_ADDRESS = r"(?s)[\w+.:-]{1,64}://(?:([^/:@\s]*)(?::([^/\s]*))?@)?[^/?;\s]*(.*)"
_PAIR = r"""(?<![\w.-])([\w.-]{1,64})["']?\s*[=:]\s*["']?([^\s"';&,]+)"""
_LINE = (
    r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*=|:[ \t])[ \t]*"""
    r"""(?:"((?:[^"\\]|\\(?s:.))*)"|'((?:[^'\\]|\\(?s:.))*)'|`([^`]*)`|([^\r\n]*))"""
)
_DOTENV = r"(?i)(?:\.(?:flask)?env(?:rc|[._-].*)?|.*\.env)(?<!example)(?<!sample)(?<!template)"
_MOST_BYTES = 1 << 20

opened: dict[str, int] = {}  # The dotenv files that this process has opened, and their times.


def secrets_around(directory: str | None, public: Collection[str]) -> dict[str, str | None]:
    """Return the secrets in the environment, and in the dotenv files of a program's directory.

    With each goes its variable's name if only its looks make it a secret, and else None.
    The variables that `public` names are left out.
    """
    found: dict[str, str | None] = {}
    files = _dotenvs_around(directory) if directory else []
    for variables in (os.environ.copy().items(), *map(_read, (*files, *opened))):
        for name, value in variables:
            if len(value) >= 8 and name not in public:
                for secret, is_guess in secrets_in(name, value):
                    found[secret] = found.get(secret, name) if is_guess else None
    return found


def dotenv_variables(directory: str) -> list[tuple[str, str]]:
    """Return each name and value that the dotenv files of a program's directory set."""
    files = _dotenvs_around(os.path.abspath(directory))
    return [each for path in files for each in _read(path, with_comments=False)]


def _dotenvs_around(directory: str) -> list[str]:
    places = {directory, _root(directory)}
    return [path for place in places for path in _dotenvs_in(place, _changed_at(place))]


@lru_cache(maxsize=4096)
def secrets_in(name: str, value: str) -> tuple[tuple[str, bool], ...]:
    """Return the secrets in one variable: its whole value, or parts such as a URL's password.

    With each goes whether it is a guess from its looks alone.
    """
    value = re.sub(r"^\$\{\w+:?[-=](.*)\}$", r"\1", value.strip())  # Of `${A:-b}`, the default.
    plain = name_of(name)
    said = None if re.search(_SETTING, plain) else named_as(name)
    is_certain = said and (IS_VARIABLE.fullmatch(name) or (said == "secret" and value[:1] != "$"))
    is_other = _is_path(value) or value[:1] == "$" or re.search("BEGIN (?:CERT|PUBLIC)", value)
    if is_other and not is_certain:
        return ()
    named = [value] if is_certain or _is_as_named(plain, said, value) else []
    named += _credentials_in(plain, value)
    guessed = (each for each in _keys_in(plain, value) if each not in named)
    found = (*((each, False) for each in named), *((each, True) for each in guessed))
    return tuple(each for each in found if is_credential(each[0]))


def _is_as_named(name: str, said: str | None, value: str) -> bool:
    """Return whether a value is the secret that its name only hints at."""
    if said == "password":
        return True
    if "://" in value:
        return False
    if re.search(_PHRASE, name):
        return value.count(" ") >= 11
    if (said or name.endswith("secret_id")) and is_random(value, 8):
        return True
    is_mixed = re.fullmatch(r"(?=.*[0-9])(?=.*[A-Za-z])[^\s/]+", value)
    return bool(is_mixed and re.search(_HINT, name) and not re.search(_PUBLIC, name))


def _credentials_in(name: str, value: str) -> Iterator[str]:
    """Yield the parts of an address or a connection string that their place shows to be secret."""
    if address := re.fullmatch(_ADDRESS, value):
        user, password, value = address.groups("")
        if "%" in password:
            from urllib.parse import unquote

            yield unquote(password)
        yield from (password, user if _is_key(user) else "")
        if "hook" in f"{name} {address[0]}".lower():  # Whoever has its address can call it.
            last = value.partition("?")[0].rstrip("/").rpartition("/")[2]
            yield last if re.search("[0-9][A-Za-z]|[a-z][A-Z]", last) else ""
    elif "@" in value and (login := re.match(_LOGIN, value)):
        yield login[1] or login[2]
    elif re.search("auth|cred|login", name) and (pair := re.fullmatch(_USER_AND_PASSWORD, value)):
        yield pair[1]
    for inner, text in re.findall(_PAIR, value) if address or not re.search(_PUBLIC, name) else ():
        if named_as(inner) in ("secret", "password") or (inner == "sig" and is_random(text)):
            yield text


def _keys_in(name: str, value: str) -> Iterator[str]:
    """Yield the value, or the parts of it, that look like a key."""
    if address := re.fullmatch(_ADDRESS, value):
        name, value = name.removesuffix("endpoint"), address[3]  # Its path may be the key.
    if re.search(_PUBLIC, name) or re.match(PROVIDERS_ID, value):
        return
    if not address and re.fullmatch(r"[^\s\"';,]+", value) and "=" not in value.rstrip("="):
        yield value if _is_key(value) else ""
    else:
        pieces = re.findall(r"[\w%+-]{12,}" if address else r"[\w%+/.-]{12,}", value)
        yield from (each for each in pieces if _is_key(each) and not _is_path(each))


def _is_key(value: str) -> bool:
    """Return whether a value's looks alone make it a key. A short one with hyphens is a name."""
    return is_random(value, 12 if value.isalnum() else 16)


def _is_path(value: str) -> bool:
    """Return whether a value is a path. One key of 64 in base64 starts with a slash too."""
    top = re.match(r"/[^/:]*", value)
    return os.path.isdir(top[0]) if top else value.startswith(("~/", "./", "../"))


def note_opened(file: object) -> None:
    """Note a file that the process opens, if it is a dotenv file."""
    if isinstance(file, str | os.PathLike) and _is_dotenv(path := os.fsdecode(file)):
        with suppress(OSError):
            opened[os.path.abspath(path)] = _changed_at(path)


def _is_dotenv(path: str) -> bool:
    """Return whether a file is named as dotenv files are, and is no example of one."""
    return "env" in path and re.fullmatch(_DOTENV, os.path.basename(path)) is not None


_root = lru_cache(maxsize=64)(project_root)


def _changed_at(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


@lru_cache(maxsize=64)
def _dotenvs_in(directory: str, changed_at: int) -> list[str]:
    try:
        return [os.path.join(directory, name) for name in os.listdir(directory) if _is_dotenv(name)]
    except OSError:
        return []


def _read(path: str, with_comments: bool = True) -> list[tuple[str, str]]:
    try:
        entry = os.stat(path)
        # A password manager may serve the file as a pipe, which gives its content only once.
        is_plain = stat.S_ISREG(entry.st_mode) and entry.st_size <= _MOST_BYTES
        return _parsed(path, entry.st_mtime_ns, with_comments) if is_plain else []
    except OSError:
        return []


@lru_cache(maxsize=64)
def _parsed(path: str, changed_at: int, with_comments: bool) -> list[tuple[str, str]]:
    with open(path, "rb") as file:
        data = file.read()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    variables = []
    text = re.sub(r"\r\n?", "\n", data.decode(encoding, "replace"))
    # A line that is commented out, or that a later one overrides, still holds a secret.
    parts = (text, *re.findall(r"(?m)^[ \t]*#+[ \t]*((?:export )?\w+=.*)", text))
    for name, *quoted, bare in (
        line for part in parts[: None if with_comments else 1] for line in re.findall(_LINE, part)
    ):
        unescaped = re.sub(r"\\([\\\"'])", r"\1", "".join(quoted).replace("\\n", "\n"))
        variables.append((name, unescaped or re.sub(r"\s+#.*", "", bare)))
    return variables
