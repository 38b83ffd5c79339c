"""Tells a page when what it shows has changed.

Changes are found by asking the archive and the jobs, so any of a server's processes can tell them.
A topic is named like the route that it is about, as in `runs` or `jobs/ID`. Its *mark* is a digest
that differs whenever that route's answer would.
"""

from __future__ import annotations

import hashlib
import json
import signal
import time
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass

import anyio
import anyio.to_thread

from playhead.model.errors import PlayheadError

# Then the page asks again, and passes the gate again, which notices a token that was revoked.
LIFETIME = 30.0
_TICK = 0.1
_REST = 4  # A topic rests this many times as long as it took to look at.


@dataclass(frozen=True, slots=True)
class Topic:
    look: Callable[[], object]  # Its answer's `repr` stands for the topic.
    every: float  # Seconds.


async def stream(topics: Mapping[str, Topic]) -> AsyncIterator[str]:
    """Server-sent events: first each topic's mark, then those that have changed."""
    ends_at = time.monotonic() + LIFETIME
    due, marks = dict.fromkeys(topics, 0.0), dict[str, str]()
    while time.monotonic() < ends_at and not _is_stopping():
        for name, topic in topics.items():
            if (began := time.monotonic()) < due[name]:
                continue
            mark = await anyio.to_thread.run_sync(_mark, topic)
            now = time.monotonic()
            due[name] = now + max(topic.every, _REST * (now - began))
            if mark != marks.get(name):
                marks[name] = mark
                yield f"data: {json.dumps({'topic': name, 'mark': mark})}\n\n"
        await anyio.sleep(_TICK)


def _mark(topic: Topic) -> str:
    try:
        return hashlib.sha256(ascii(topic.look()).encode()).hexdigest()[:16]
    except PlayheadError:  # What is hidden looks the same as what is gone.
        return "none"


def _is_stopping() -> bool:
    """Uvicorn lets every response end before it tells the app, so its signal handler is asked."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return bool(getattr(server, "should_exit", False))
