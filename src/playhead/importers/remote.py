"""Calls another tool's HTTP API: with retries, within a size limit, and at one address only."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any

import httpx

from playhead.dialects.wire import Json, as_object, error_text, objects, parse
from playhead.importers.build import first
from playhead.importers.source import MOST_BYTES, read_json
from playhead.model.errors import PlayheadError, TooLarge
from playhead.model.http import asked_wait

_TRIES = 4
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0  # Seconds.
_PASSING = (429, 502, 503, 504)
_LOST = (httpx.NetworkError, httpx.RemoteProtocolError, httpx.ConnectTimeout)
_ABSENT = (404, 405, 501)
_MOST_REDIRECTS = 5
_MOST_PAGES = 10_000


def with_retries(send: Callable[[], httpx.Response]) -> httpx.Response:
    """Send a request, and send it again if the connection is lost or the server is busy."""
    for tried in range(_TRIES - 1):
        wait = _FIRST_WAIT * 2**tried * random.uniform(0.5, 1)
        with suppress(*_LOST):
            answer = send()
            wait = asked_wait(answer.headers, wait)
            if answer.status_code not in _PASSING or wait > _LONGEST_WAIT:
                return answer
            answer.close()
        time.sleep(wait)
    return send()


def http_url(address: str) -> httpx.URL | None:
    """Parse an HTTP address, or return None if it is not one."""
    with suppress(httpx.InvalidURL):
        url = httpx.URL(address)
        if url.scheme in ("http", "https") and url.host:
            return url
    return None


def shown(url: httpx.URL) -> str:
    """Format a URL for messages, without its credentials or query."""
    return f"{url.scheme}://{url.netloc.decode()}{url.path}"


def is_sendable(headers: Mapping[str, str]) -> bool:
    """Say whether the headers can be sent. The library's own error would quote a key."""
    texts = (text for pair in headers.items() for text in pair)
    return all(text.isascii() and text.isprintable() and text == text.strip() for text in texts)


class Absent(PlayheadError):
    """The server does not have what was asked for, or is of a version without that route."""


class Api:
    """One server's JSON API. `keys` are taken out of all that it answers."""

    def __init__(
        self, address: str, headers: Mapping[str, str], keys: Sequence[str], variables: str
    ) -> None:
        self._hint = f"Check {variables}."
        if not (base := http_url(address)):
            raise PlayheadError("Its address does not start with http:// or https://.", self._hint)
        if not is_sendable(headers):
            raise PlayheadError("A key must be one line of ASCII text.", self._hint)
        self.address = shown(base).rstrip("/")
        self._base, self._room = str(base.copy_with(query=None)).rstrip("/"), MOST_BYTES
        self._keys = [json.dumps(key)[1:-1].encode() for key in keys if len(key) >= 8]
        self._client = httpx.Client(headers={**headers, "accept-encoding": "gzip"}, timeout=60)

    def close(self) -> None:
        self._client.close()

    def call(self, path: str, query: Json | None = None, body: Json | None = None) -> Any:
        """GET a path below the address, or POST a body to it. Return the JSON that comes back."""
        url = httpx.URL(self._base + path, params=query)
        try:
            status, data = self._exchange("GET" if body is None else "POST", url, body)
        except httpx.HTTPError as error:
            raise PlayheadError(f"{self.address} did not answer: {error}.", self._hint) from None
        for key in self._keys:
            data = data.replace(key, b"[REDACTED]")
        if status >= 300:
            raise self._failure(status, f"{shown(url)} answered {status}", data)
        if data.lstrip()[:1] not in (b"{", b"["):  # As a web app answers a route that it lacks.
            raise Absent(f"{shown(url)} did not answer with JSON.", self._hint)
        return read_json(data)[0][1]

    def pages(
        self, get: Callable[[Any], Any], items: str, cursor: Callable[[Json], Any]
    ) -> Iterator[Json]:
        """Yield the items of every page. `get` is given the cursor, which is None at first."""
        seen: list[Any] = [None]
        while len(seen) <= _MOST_PAGES:
            try:
                page = as_object(get(seen[-1]))
            except Absent as error:  # Only the first page can show that a route is missing.
                raise (PlayheadError(error.message, error.hint) if seen[1:] else error) from None
            yield from objects(page.get(items))
            if not (after := cursor(page)):
                return
            if after in seen:
                break
            seen.append(after)
        raise PlayheadError(f"The pages from {self.address} do not end.", self._hint)

    def _exchange(self, method: str, url: httpx.URL, body: Json | None) -> tuple[int, bytes]:
        for _ in range(_MOST_REDIRECTS):
            request = self._client.build_request(method, url, json=body)
            with closing(with_retries(partial(self._client.send, request, stream=True))) as answer:
                if not answer.next_request:
                    return answer.status_code, b"".join(map(self._counted, answer.iter_bytes()))
            target = answer.next_request.url
            if (target.scheme, target.netloc) != (url.scheme, url.netloc):
                raise PlayheadError(
                    f"{self.address} redirects to {target.scheme}://{target.netloc.decode()}, "
                    "and the key is not sent there.",
                    f"If that is the right address, name it. {self._hint}",
                )
            url = target
        raise PlayheadError(f"{self.address} redirects again and again.", self._hint)

    def _counted(self, chunk: bytes) -> bytes:
        self._room -= len(chunk)
        if self._room < 0:
            raise TooLarge(f"It is over {MOST_BYTES >> 20} MiB.", "Export a part of it as a file.")
        return chunk

    def _failure(self, status: int, said: str, data: bytes) -> PlayheadError:
        fields = as_object(parse(data))
        cause = error_text(first(fields, "message", "detail", "error"))
        cause = cause or ("" if data.lstrip()[:1] == b"<" else data[:200].decode(errors="replace"))
        message = f"{said}: {' '.join(cause[:200].split())}".rstrip(": .") + "."
        if status in _ABSENT:
            return Absent(message, self._hint)
        if status == 429:
            return PlayheadError(message, "Its rate limit is reached. Try again later.")
        return PlayheadError(message, "Try again later." if status >= 500 else self._hint)
