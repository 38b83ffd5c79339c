"""Sends a model call from the executor: to another provider, or with no program at all.

None of the program's headers come here, so its credentials cannot reach another provider.
"""

from __future__ import annotations

import os
from dataclasses import replace

from playhead import dialects
from playhead.dialects.choosing import dialect_for_model
from playhead.dialects.providers import address, has_configured_base
from playhead.dialects.translation import translate
from playhead.journal.secrets import Secrets
from playhead.model.body import Body
from playhead.model.edits import SetModel
from playhead.model.errors import PlayheadError
from playhead.model.http import Request, Response


def prepared(
    request: Request, model: SetModel | None, *, recorded_here: bool = False
) -> tuple[Request, dict[str, str]]:
    """The request as its provider takes it, with its real address, and the headers to send.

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
    """The answer to `sent`, in the dialect of `asked`."""
    import httpx  # It takes as long to import as the rest of a command.

    secrets, timeout = Secrets(), httpx.Timeout(600, connect=15)
    secrets.learn_environment(os.environ)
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
