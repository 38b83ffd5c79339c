"""Sends a model call from the executor: to another provider, or with no program at all.

It also puts Playhead's own questions to a model, as for `why --model`.

None of the program's headers come here, so its credentials cannot reach another provider.
"""

from __future__ import annotations

import os
from dataclasses import replace

from playhead import dialects
from playhead.dialects.providers import (
    address,
    dialect_for_model,
    has_configured_base,
    parse_dialect,
)
from playhead.dialects.translation import translate
from playhead.inspector.findings import FindingsDocument, findings_of
from playhead.inspector.findings.review import question, verified
from playhead.inspector.view import RunView
from playhead.model.edits import SetModel
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request, Response
from playhead.model.messages import Message, Prompt, Reply, Text
from playhead.redact.secrets import Secrets


def prepared(
    request: Request, model: SetModel | None, *, recorded_here: bool = False
) -> tuple[Request, dict[str, str]]:
    """Return the request as its provider takes it, with its real address, and the headers to send.

    A run that was recorded here is trusted with its own address, unless the environment names one.
    """
    if model:
        dialect = model.dialect or dialect_for_model(model.name, request.dialect or "")
        if dialect != request.dialect:
            request = translate(request, dialect=dialect, model=model.name)
    base_url, key_env = (model.base_url, model.key_env) if model else (None, None)
    if recorded_here and not model and not has_configured_base(request.dialect, os.environ):
        base_url = request.url.partition("?")[0].partition("/models/")[0]
    url, headers = address(request, os.environ, base_url=base_url, key_env=key_env)
    return replace(request, url=url), headers


def send(asked: Request, sent: Request, headers: dict[str, str]) -> Response:
    """Post `sent`, and return the response in the dialect of `asked`."""
    import httpx  # It takes as long to import as the rest of a command.

    secrets, timeout = Secrets(), httpx.Timeout(600, connect=15)
    try:
        headers = {"content-type": sent.content_type, **headers}
        answer = httpx.post(sent.url, content=sent.body.read(), headers=headers, timeout=timeout)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise PlayheadError(
            f"{secrets.clean_url(sent.url)} did not answer: {error}.",
            "Check the address, and that the server is running.",
        ) from None
    response = Response(
        status=answer.status_code,
        headers=(("content-type", answer.headers.get("content-type", "")),),
        body=Body(secrets.scrub(answer.content)),
    )
    if sent.dialect == asked.dialect:
        return response
    written = dialects.write_reply(asked, dialects.read_reply(sent.dialect or "", response))
    return written if response.status == 200 else replace(written, status=response.status)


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
    response = send(sent, sent, headers)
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
    else:
        # A server that is named by its address most often speaks OpenAI's format, for any model.
        dialect = "openai_chat" if base_url else dialect_for_model(name, "openai_chat")
    model = SetModel(name, base_url, dialect, key_env)
    return prepared(dialects.neutral_request(prompt), model)


# `why --model`: has a model read a run for what the rules cannot judge.


class ReviewDocument(FindingsDocument):
    """The findings of `why --model`, with the model that was asked."""

    model: str
    discarded: list[str]  # Why each claim of the model's that could not be verified was left out.


def review(
    view: RunView,
    model: str,
    *,
    base_url: str | None = None,
    dialect: str | None = None,
    key_env: str | None = None,
) -> ReviewDocument:
    """Return the rules' findings and the model's hypotheses.

    It sends the run's text to that model.
    """
    reply = ask_model(model, question(view), base_url=base_url, dialect=dialect, key_env=key_env)
    answer = verified(view, reply.text)
    found = {(each["step"], each["category"]): each for each in findings_of(view)["findings"]}
    for each in answer.hypotheses:
        found.setdefault((each["step"], each["category"]), each)
    findings = sorted(found.values(), key=lambda each: each["step"])
    return {"findings": findings, "model": model, "discarded": answer.discarded}
