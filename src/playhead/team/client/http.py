"""The HTTP client for a team's server, and the errors that it raises."""

from __future__ import annotations

import ipaddress
import json
import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx

from playhead import __version__
from playhead.dialects.wire import Json, as_object, parse
from playhead.model.errors import PlayheadError
from playhead.model.http import asked_wait

SERVER, TOKEN = "PLAYHEAD_SERVER", "PLAYHEAD_TOKEN"

T = TypeVar("T")
Warn = Callable[[str], object]
_log: Warn = logging.getLogger("playhead").warning
_TIMEOUT = httpx.Timeout(120, connect=10)
_LONGEST_PAUSE = 300
_PAUSES = (0.5, 1.5)  # Between a command's tries.
_MOST_WAITS = 20  # Where the server has said how long to wait.
_BEARER = re.compile(r"[\w.~+/=-]+", re.ASCII)
_SET_SERVER = f"Set it to the server's address: export {SERVER}=https://playhead.example.com"
_SET_TOKEN = "Set it to what `playhead token create` printed on the server, and nothing else."
_CHECK = f"Check that {SERVER} is the address of `playhead serve`, with https:// if it has TLS."


class ServerError(PlayheadError):
    """A request did not succeed. `status` is None if no answer came."""

    def __init__(self, message: str, hint: str | None = None, status: int | None = None) -> None:
        super().__init__(message, hint)
        self.status = status


class Away(ServerError):
    """A failure that is worth retrying: no connection, a timeout, 429 or 5xx."""

    retry_after: float | None = None  # In seconds, if the server said.


class Server:
    """An authenticated connection to a team's server, which threads may share.

    `warn` is called if the token would travel unencrypted.
    """

    def __init__(self, url: str, token: str, *, warn: Warn = _log) -> None:
        self._token = _checked_token(token)
        base = _checked_url(url)
        self.url = str(base).rstrip("/")
        if base.scheme == "http" and not _is_loopback(base.host):
            warn(f"{self.url} is plain HTTP, so the token and the runs travel unencrypted.")
        headers = {
            "authorization": f"Bearer {self._token}",
            "user-agent": f"playhead/{__version__}",
        }
        by_environment = base.scheme == "https" or not _is_loopback(base.host)
        try:
            self._client = httpx.Client(
                base_url=base, headers=headers, timeout=_TIMEOUT, trust_env=by_environment
            )
        except (OSError, ValueError, httpx.InvalidURL) as error:
            raise PlayheadError(
                f"Cannot use the certificates or the proxy that the environment names: {error}.",
                "Check SSL_CERT_FILE, SSL_CERT_DIR and HTTPS_PROXY.",
            ) from None

    @classmethod
    def from_environment(cls, *, warn: Warn = _log) -> Server:
        """Connect with `PLAYHEAD_SERVER` and `PLAYHEAD_TOKEN`."""
        return cls(os.environ.get(SERVER, ""), os.environ.get(TOKEN, ""), warn=warn)

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Make a request and return its whole answer. Raise `ServerError` unless it succeeds.

        `path` is like `/v1/runs`, and `options` are httpx's.
        """
        with self.stream(method, path, **options) as answer:
            answer.read()
        return answer

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """Make a request as `request` does, but leave the body to be read."""
        options["follow_redirects"] = False
        try:
            with self._client.stream(method, "/" + path.lstrip("/"), **options) as answer:
                if not answer.is_success:
                    answer.read()
                    raise self._refusal(answer)
                if "html" in answer.headers.get("content-type", ""):
                    raise self.stranger("a web page")
                yield answer
        except httpx.HTTPError as error:
            raise self._silence(error) from None

    def document(self, method: str, path: str, **options: Any) -> Json:
        """Make a request and return the JSON object in its answer, or `{}` if it has none."""
        return as_object(parse(self.request(method, path, **options).content))

    def stranger(self, what: str) -> ServerError:
        """Return the error for an answer that no Playhead server would give."""
        return ServerError(f"{self.url} answered with {what}.", _CHECK, 200)

    def close(self) -> None:
        self._client.close()

    def __repr__(self) -> str:
        return f"Server({self.url!r})"

    def _silence(self, error: httpx.HTTPError) -> ServerError:
        why = self._shown(str(error)).rstrip(".") or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in why:
            hint = "If your team signs its own certificates, name its authority in SSL_CERT_FILE."
            return Away(f"The certificate of {self.url} is not trusted: {why}.", hint)
        return Away(f"{self.url} did not answer: {why}.", _CHECK)

    def _refusal(self, answer: httpx.Response) -> ServerError:
        status, said = answer.status_code, as_object(parse(answer.content))
        message, hint = said.get("message"), said.get("hint")
        if answer.has_redirect_location:
            place = answer.headers["location"].partition("?")[0]
            message = f"{self.url} redirects to {place}, and the token is not sent on."
            hint = f"Set {SERVER} to the server's final address."
        elif not isinstance(message, str) or (status in (404, 405) and not hint):
            # From a proxy, from something else altogether, or for a path that the server lacks.
            message, hint = f"{self.url} answered {status} {answer.reason_phrase}.", _CHECK
            if status in (502, 503, 504):
                hint = "That is a proxy, and `playhead serve` behind it is not answering."
        message, hint = self._shown(message), self._shown(hint) if isinstance(hint, str) else None
        if status not in (408, 429) and status < 500:
            return ServerError(message, hint, status)
        away = Away(message, hint, status)
        if (pause := asked_wait(answer.headers, -1)) >= 0:
            away.retry_after = min(pause, _LONGEST_PAUSE)
        return away

    def _shown(self, text: str) -> str:
        return text.replace(self._token, "[token]")[:2000]


def patiently(attempt: Callable[[], T]) -> T:
    """Call `attempt`, retrying a few times if the server is unavailable or asks to wait.

    This is for commands that a person waits for, so it does not outlast an outage.
    """
    pauses, waits = list(_PAUSES), 0
    while True:
        try:
            return attempt()
        except Away as away:
            if away.status == 429 and away.retry_after is not None and waits < _MOST_WAITS:
                waits += 1
                time.sleep(away.retry_after)
            elif pauses:
                time.sleep(pauses.pop(0))
            else:
                raise


def _checked_token(token: str) -> str:
    token = _unwrapped(TOKEN, token, _SET_TOKEN)
    if not _BEARER.fullmatch(token):
        raise PlayheadError(f"{TOKEN} has a character that no token has.", _SET_TOKEN)
    return token


def _checked_url(text: str) -> httpx.URL:
    """Parse the server's address. Errors never quote it, since it may be the token by mistake."""
    try:
        url = httpx.URL(_unwrapped(SERVER, text, _SET_SERVER))
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise PlayheadError(f"{SERVER} is not an http:// or https:// address.", _SET_SERVER)
    if url.userinfo:
        raise PlayheadError(f"{SERVER} holds a user or password.", f"Only {TOKEN} signs you in.")
    return url.copy_with(query=None, fragment=None)  # As a browser's address bar has them.


def _unwrapped(name: str, value: str, hint: str) -> str:
    """Strip a variable's value, and raise if it is empty, quoted or has a blank in it.

    A value read from a file of secrets ends with a newline.
    """
    value = value.strip()
    if not value:
        raise PlayheadError(f"{name} is not set.", hint)
    if {value[0], value[-1]} & set("\"'`\u2018\u2019\u201c\u201d"):
        raise PlayheadError(f"{name} has quotation marks in its value.", hint)
    if len(value.split()) > 1:
        raise PlayheadError(f"{name} has a blank in its value.", hint)
    return value


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


# What workers and `playhead jobs` need to call the queue's routes.

_LONGEST_WAIT_FOR_SERVER = 5
_BREAKDOWNS = 5  # A server that fails on the same request so often will go on doing so.


class GivenUp(Exception):
    """The caller stopped waiting for the server."""


def post(server: Server, path: str, body: object, timeout: float = 30) -> Any:
    """Post a JSON body, and return the JSON object in the answer."""
    headers = {"content-type": "application/json"}
    content = json.dumps(body)  # As ASCII, because recorded text may hold lone surrogates.
    return server.document("POST", path, content=content, headers=headers, timeout=timeout)


def explained(server: Server, error: ServerError) -> ServerError:
    """Turn a 404 or 405 from a queue route into an error that says the server has no queue."""
    if error.status not in (404, 405):
        return error
    hint = "Jobs need a server on PostgreSQL: playhead serve --db postgresql://..."
    return ServerError(f"{server.url} has no queue of jobs.", hint, error.status)


def persist(request: Callable[[], T], give_up: threading.Event) -> T:
    """Call `request` until the server answers, pausing longer each time.

    Raise `GivenUp` once `give_up` is set, and the server's error after repeated 500s.
    """
    pause, breakdowns = 0.1, 0
    while True:
        try:
            return request()
        except Away as away:
            if (breakdowns := breakdowns + (away.status == 500)) >= _BREAKDOWNS:
                raise
            if give_up.wait(away.retry_after or pause):
                raise GivenUp from None
        pause = min(2 * pause, _LONGEST_WAIT_FOR_SERVER)
