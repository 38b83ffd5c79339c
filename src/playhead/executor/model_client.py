"""Sends a model call from the executor: to another provider, or with no program at all.

It also puts Playhead's own questions to a model, as for `why --model`.

None of the program's headers come here, so its credentials cannot reach another provider.
"""

from __future__ import annotations

import os
import time
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from playhead import dialects
from playhead.dialects.providers import (
    address,
    dialect_for_model,
    has_configured_base,
    is_azure,
    parse_dialect,
)
from playhead.dialects.wire import as_object, parse
from playhead.model.edits import SetField, SetModel
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request, Response, asked_wait
from playhead.model.messages import Message, Prompt, Reply, Text
from playhead.redact.secrets import Secrets
from playhead.replay.adaptation import adapt

if TYPE_CHECKING:
    from ssl import SSLContext

_TRIES = 4
_LONGEST_WAIT = 60.0  # Seconds. A provider that asks for more has run out of quota.
_RETRY_HEADERS = ("retry-after", "retry-after-ms", "x-should-retry")


def prepared(request: Request, model: SetModel) -> tuple[Request, dict[str, str]]:
    """Return the request adapted to a model, with its real address, and the headers to send."""
    return with_address(adapt(request, model), model)


def with_address(
    request: Request, model: SetModel | None, *, is_trusted: bool = True
) -> tuple[Request, dict[str, str]]:
    """Return an adapted request with its real address, and the headers to send.

    A request that `is_trusted` keeps its own address, unless `model` or the environment names one.
    """
    base_url, key_env = (model.base_url, model.key_env) if model else (None, None)
    has_other = bool(model) or has_configured_base(request.dialect, os.environ)
    keeps_url = is_trusted and not base_url and (is_azure(request.url) or not has_other)
    url, headers = address(
        request, os.environ, base_url=base_url, key_env=key_env, keeps_url=keeps_url
    )
    if as_object(parse(request.body.read())).get("background"):  # Nothing would poll for it.
        request = dialects.rewrite(request, SetField("background", None)) or request
    return replace(request, url=url), headers


def send_with_retries(asked: Request, sent: Request, headers: dict[str, str]) -> Response:
    """Do the same as `send`, for a call that no program's SDK would try again."""
    for tried in range(1, _TRIES):
        response = send(asked, sent, headers)
        wait = _seconds_to_wait(response, tried)
        if wait is None:
            return response
        time.sleep(wait)
    return send(asked, sent, headers)


def _seconds_to_wait(response: Response, tried: int) -> float | None:
    """Return how long to wait before the next try, or None if there is to be none."""
    said = dict(response.headers)
    is_passing = response.status in (408, 409, 429) or response.status >= 500
    if response.status < 400 or said.get("x-should-retry", str(is_passing)).lower() != "true":
        return None
    wait = asked_wait(said, 2.0**tried / 4)
    return wait if wait <= _LONGEST_WAIT else None


def send(asked: Request, sent: Request, headers: dict[str, str]) -> Response:
    """Post `sent`, and return the response in the dialect of `asked`."""
    import httpx  # It takes as long to import as the rest of a command.

    secrets, timeout = Secrets(), httpx.Timeout(600, connect=15)
    try:
        headers = {"content-type": sent.content_type, **headers}
        body = secrets.restore(sent.body.read())
        answer = httpx.post(sent.url, content=body, headers=headers, timeout=timeout, verify=_tls())
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise PlayheadError(
            f"{secrets.clean_url(sent.url)} did not answer: {error}.",
            "Check the address, and that the server is running.",
        ) from None
    hints = tuple((name, answer.headers[name]) for name in _RETRY_HEADERS if name in answer.headers)
    response = Response(
        status=answer.status_code,
        headers=(("content-type", answer.headers.get("content-type", "")), *hints),
        body=Body(secrets.scrub(answer.content)),
    )
    if sent.dialect == asked.dialect:
        return response
    reply = _cut(dialects.read_reply(sent.dialect or "", response), sent.cut_at)
    written = dialects.write_reply(asked, reply)
    if response.status == 200:
        return written
    return replace(written, status=response.status, headers=written.headers + hints)


@cache
def _tls() -> SSLContext:
    """Return the trusted certificates, which take longer to load than a local call does."""
    import httpx

    return httpx.create_ssl_context()


def _cut(reply: Reply, stops: tuple[str, ...]) -> Reply:
    """End a reply at its first stop sequence, for a model that was not told of them all."""
    for index, part in enumerate(reply.parts):
        if isinstance(part, Text) and (at := [part.text.find(s) for s in stops if s in part.text]):
            said = Text(part.text[: min(at)])
            return replace(reply, parts=(*reply.parts[:index], said), finish="stop")
    return reply


# Puts one question of Playhead's own to a model of the user's choice. It is not recorded.


def ask_model(
    name: str,
    prompt: Prompt | str,
    *,
    base_url: str | None = None,
    dialect: str | None = None,
    key_env: str | None = None,
) -> Reply:
    """Ask a model one question, and return its reply.

    A text is sent as one user message. A provider's error is raised as a `PlayheadError`.
    """
    sent, headers = addressed(name, prompt, base_url=base_url, dialect=dialect, key_env=key_env)
    response = send_with_retries(sent, sent, headers)
    reply = dialects.read_reply(sent.dialect or "", response)
    if response.status != 200 or reply.error:
        raise PlayheadError(
            f"{name} did not answer (HTTP {response.status}): {reply.error or 'no reason given'}",
            "Check the model's name and its key, or try again later.",
        )
    return reply


def addressed(
    name: str,
    prompt: Prompt | str,
    *,
    base_url: str | None = None,
    dialect: str | None = None,
    key_env: str | None = None,
) -> tuple[Request, dict[str, str]]:
    """Return the request and headers that would ask a model.

    It sends nothing, and so tells for free whether the model has an address and a key.
    """
    if isinstance(prompt, str):
        prompt = Prompt(model=name, messages=(Message("user", (Text(prompt),)),))
    if dialect:
        dialect = parse_dialect(dialect)
    elif base_url or dialect_for_model(name, "neutral") == "neutral":
        # A server that is named by its address most often speaks OpenAI's format, for any model.
        dialect = "openai_chat"
    model = SetModel(name, base_url, dialect, key_env)
    return prepared(dialects.neutral_request(prompt), model)
