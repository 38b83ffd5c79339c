"""Model calls that the provider finishes in the background, while the program polls for them.

Each poll is a further try of the call's own step, so the step's reply is the last one fetched.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from playhead.runtime.context import Where

if TYPE_CHECKING:
    from playhead.protocol import BeginFields

_IN_BACKGROUND = re.compile(rb'"background":\s*true')
_MOST_PENDING = 4096


class Pending(NamedTuple):
    """What begins a model step again."""

    where: Where
    fields: BeginFields
    body: bytes


_pending: dict[str, Pending] = {}  # By the URL at which the reply is fetched.


def expect_polls(reply_id: str, call: Pending) -> None:
    """Remember a call whose reply is not finished, if it runs in the background."""
    if _IN_BACKGROUND.search(call.body):
        if len(_pending) >= _MOST_PENDING:
            _pending.pop(next(iter(_pending)), None)
        _pending[f"{_address(call.fields['url'])}/{reply_id}"] = call


def polled(where: Where, method: str, url: str) -> Pending | None:
    """Return the unfinished call that a request asks about, or None."""
    call = _pending.get(_address(url)) if _pending and method == "GET" else None
    # A tool is skipped as a whole in a replay, so a step cannot lie partly inside one.
    return call if call and call.where.run is where.run and call.where.tool == where.tool else None


def finished(url: str) -> None:
    """Forget the call that was polled at this URL."""
    _pending.pop(_address(url), None)


def _address(url: str) -> str:
    return url.partition("?")[0].rstrip("/")
