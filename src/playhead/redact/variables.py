"""Finds the secrets in environment variables and dotenv files, by their names and their values."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Collection, Iterator, Mapping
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
_ADDRESS = r"(?s)[\w+.:-]{1,64}://(?:([^/:@\s]*)(?::([^/\s]*))?@)?[^/?;\s]*(.*)"
_PAIR = r"""(?<![\w.-])([\w.-]{1,64})["']?\s*[=:]\s*["']?([^\s"';&,]+)"""
_LINE = (
    r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*"""
    r"""(?:"((?:[^"\\]|\\(?s:.))*)"|'((?:[^'\\]|\\(?s:.))*)'|(.*))"""
)
_DOTENV = r"(?i)(?:\.(?:flask)?env(?:rc|[._-].*)?|.*\.env)(?<!example)(?<!sample)(?<!template)"
_MOST_BYTES = 1 << 20

opened: dict[str, int] = {}  # The dotenv files that this process has opened, and their times.


def secrets_around(directory: str | None, public: Collection[str]) -> Iterator[str]:
    """Yield the secrets in the environment, and in the dotenv files of a program's directory.

    The variables that `public` names are left out.
    """
    places = {directory, _root(directory)} if directory else ()
    files = [path for place in places for path in _dotenvs_in(place, _changed_at(place))]
    for variables in (os.environ.copy(), *map(_read, (*files, *opened))):
        for name, value in variables.items():
            if len(value) >= 8 and name not in public:
                yield from secrets_in(name, value)


@lru_cache(maxsize=4096)
def secrets_in(name: str, value: str) -> tuple[str, ...]:
    """Return the secrets in one variable: its whole value, or parts such as a URL's password."""
    return tuple(each for each in _candidates(name, value.strip()) if is_credential(each))


def _candidates(name: str, value: str) -> Iterator[str]:
    said, is_public = named_as(name), re.search(_PUBLIC, name_of(name))
    address = re.fullmatch(_ADDRESS, value)
    if IS_VARIABLE.fullmatch(name) or (said == "secret" and not value.startswith("$")):
        yield value
    elif _is_path(value) or value.startswith("$") or re.search("BEGIN (?:CERT|PUBLIC)", value):
        return
    elif said == "password" or (said and not address and is_random(value, 8)):
        yield value
    if address:
        user, password, value = address.groups("")
        if "%" in password:
            from urllib.parse import unquote

            yield unquote(password)
        yield from (password, user if _is_key(user) else "")
        if "hook" in f"{name} {address[0]}".lower():  # Whoever has its address can call it.
            last = value.partition("?")[0].rstrip("/").rpartition("/")[2]
            yield last if re.search("[0-9][A-Za-z]|[a-z][A-Z]", last) else ""
    elif said != "secret" and (pair := re.fullmatch(r"[\w.@-]+:([^\s:/]+)", value)):
        yield pair[1] if re.search("auth|cred|login", name.lower()) else ""
    for inner, text in re.findall(_PAIR, value) if address or not is_public else ():
        if named_as(inner) in ("secret", "password") or (inner == "sig" and is_random(text)):
            yield text
    if is_public or re.match(PROVIDERS_ID, value):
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


def _read(path: str) -> Mapping[str, str]:
    try:
        entry = os.stat(path)
        # A password manager may serve the file as a pipe, which gives its content only once.
        is_plain = stat.S_ISREG(entry.st_mode) and entry.st_size <= _MOST_BYTES
        return _parsed(path, entry.st_mtime_ns) if is_plain else {}
    except OSError:
        return {}


@lru_cache(maxsize=64)
def _parsed(path: str, changed_at: int) -> Mapping[str, str]:
    with open(path, "rb") as file:
        data = file.read()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    variables = {}
    for name, double, single, bare in re.findall(_LINE, data.decode(encoding, "replace")):
        unescaped = re.sub(r"\\([\\\"'])", r"\1", (double or single).replace("\\n", "\n"))
        while name in variables:  # A line that a later one overrides still holds a secret.
            name = f"_{name}"
        variables[name] = unescaped or re.sub(r"\s+#.*", "", bare)
    return variables
