"""Stores a web request without its credentials, and a response as a run's result."""

from __future__ import annotations

import contextlib
import json
import os
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl, quote_plus, unquote_plus

from playhead.model.paths import parse_path
from playhead.model.values import parse_value
from playhead.redact.credentials import REDACTED, is_secret_field, is_secret_header
from playhead.redact.secrets import Secrets

Headers = list[tuple[str, str]]  # With names in lower case.
Change = Callable[[str, str], str]  # From a field's name and value to its new value.

MOST_BYTES = 32 << 20  # Of one body.
_CREDENTIAL = re.compile(r"(?:^|[_-])(?:auth|jwt|sig)$|(?:password|passwd|secret|signature|token)$")
_NO_CREDENTIAL = re.compile(r"(?:page|next|continuation|sync)[_-]?token$")
_SCHEME = re.compile(r"(?:bearer|basic|token) ", re.IGNORECASE)


@dataclass
class Request:
    """A request to the user's web app."""

    method: str
    path: str  # Decoded, and with `root`.
    query: str
    headers: Headers
    scheme: str = "http"
    root: str = ""  # Where the app is mounted.
    client: str = "127.0.0.1"
    body: bytes = b""

    def header(self, name: str) -> str:
        return _header(self.headers, name)

    def value(self, source: str) -> str | None:
        """Return the value that `header:NAME`, `query:NAME` or `body:PATH` names, or None."""
        place, _, name = source.partition(":")
        if place == "header":
            return self.header(name.strip().lower()) or None
        found: Any = dict(parse_qsl(self.query))
        if place == "body":
            text = self.body.decode("utf-8-sig", "replace")
            found = dict(parse_qsl(text)) if self._is_form() else parse_value(text)
        try:
            for key in parse_path(name.strip()):
                found = found[key]
        except (LookupError, TypeError):
            return None
        return str(found) if isinstance(found, str | int) else None

    def stored(self, secrets: Secrets) -> dict[str, Any]:
        """Return the request as JSON without its credentials, which `secrets` learns."""

        def hide(name: str, value: str) -> str:
            if not (value and _is_credential(name)):
                return secrets.clean_url(value) if name == "referer" else value
            secrets.learn_headers([(name.lower(), value)])
            scheme = _SCHEME.match(value)
            return (scheme[0] if scheme else "") + REDACTED

        hidden = self._changed(hide)
        try:
            body = {"body": hidden.body.decode()}
        except UnicodeDecodeError:
            body = {"body": b64encode(secrets.scrub(hidden.body)).decode(), "base64": "yes"}
        return {**vars(hidden), **body}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], credentials: Mapping[str, str]) -> Request:
        """Rebuild a stored request, with the settings' credentials for the redacted ones."""
        given = {name.lower(): os.path.expandvars(value) for name, value in credentials.items()}
        body = b64decode(stored["body"]) if stored.get("base64") else stored["body"].encode()
        fields = {name: stored[name] for name in cls.__dataclass_fields__}
        request = cls(**{**fields, "body": body})._changed(
            lambda name, value: given.get(name.lower(), value) if REDACTED in value else value
        )
        framing = ("content-length", "transfer-encoding")
        headers = [pair for pair in request.headers if pair[0] not in framing]
        if request.body or len(headers) < len(request.headers):
            headers.append(("content-length", str(len(request.body))))
        return replace(request, headers=headers)

    def credentials(self) -> list[tuple[str, str]]:
        """Return the name and value of each credential in the headers, the query and the body."""
        found: list[tuple[str, str]] = []

        def look(name: str, value: str) -> str:
            if _is_credential(name):
                found.append((name, value))
            return value

        self._changed(look)
        return found

    def _is_form(self) -> bool:
        is_json = self.body.lstrip()[:1] in (b"{", b"[")  # As `curl -d` sends it.
        return "x-www-form-urlencoded" in self.header("content-type") and not is_json

    def _changed(self, change: Change) -> Request:
        """Return a copy with `change` applied to each named value.

        All else keeps its exact bytes.
        """
        pattern, each = (_PAIR, _pair) if self._is_form() else (_MEMBER, _member)
        if "multipart/form-data" in self.header("content-type"):
            pattern, each = _PART, _part
        text = self.body.decode(errors="surrogateescape")
        body = pattern.sub(lambda found: each(found, change), text)
        return replace(
            self,
            headers=[(name, change(name, value)) for name, value in self.headers],
            query=_PAIR.sub(lambda found: _pair(found, change), self.query),
            body=body.encode(errors="surrogateescape"),
        )


_PAIR = re.compile(r"(?<![^&])([^&=]{1,64})=([^&]*)")
_MEMBER = re.compile(r'("([\w-]{1,64})"\s*:\s*)("[^"\\]*(?:\\.[^"\\]*)*")')
_PART = re.compile(r'(; name="([^"]{1,64})"\r\n\r\n)([^\r]*)')


def _pair(found: re.Match[str], change: Change) -> str:
    old = unquote_plus(found[2])
    new = change(unquote_plus(found[1]), old)
    return found[0] if new == old else f"{found[1]}={quote_plus(new)}"


def _member(found: re.Match[str], change: Change) -> str:
    old = str(parse_value(found[3]))
    new = change(found[2], old)
    return found[0] if new == old else found[1] + json.dumps(new)


def _part(found: re.Match[str], change: Change) -> str:
    return found[1] + change(found[2], found[3])


def _is_credential(name: str) -> bool:
    name = name.lower()
    named = is_secret_header(name) or is_secret_field(name) or _CREDENTIAL.search(name)
    return bool(named) and not _NO_CREDENTIAL.search(name)


def _header(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key == name), "")


@dataclass
class Response:
    """The app's response, collected as it is sent."""

    status: int | None = None  # None until the app has answered.
    headers: Headers = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)

    def add(self, chunk: bytes) -> None:
        """Append a chunk to the body, dropping whatever is past the size limit."""
        self.body += chunk[: MOST_BYTES - len(self.body)]

    def result(self) -> Any:
        """Return the body as parsed JSON, or else as text, or else as bytes."""
        body = bytes(self.body)
        if _header(self.headers, "content-encoding") == "gzip":
            with contextlib.suppress(zlib.error):
                body = zlib.decompressobj(wbits=31).decompress(body, MOST_BYTES)
        try:
            text = body.decode()
        except UnicodeDecodeError:
            return body
        return parse_value(text) if "json" in _header(self.headers, "content-type") else text
