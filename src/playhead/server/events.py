"""The `/events` route, which tells a page when what it shows has changed.

Changes are found by asking the archive and the jobs, so any of a server's processes can tell them.
A topic is named like the route that it is about, as in `runs` or `jobs/ID`. Its *mark* is a digest
that differs whenever that route's answer would.
"""

from __future__ import annotations

import hashlib
import json
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import anyio
import anyio.to_thread
from fastapi import Query, Request
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute

from playhead.archive.store import RunFilter
from playhead.model.errors import PlayheadError
from playhead.server.access import Access, Granted, Loader, Refused, Runs
from playhead.server.routes import debug, jobs
from playhead.server.routes.runs import count, find
from playhead.server.routing import router

# Then the page asks again, and passes the gate again, which notices a token that was revoked.
LIFETIME = 30.0
# A host's server waits for every response before it stops, and tells a mounted app nothing.
MOUNTED_LIFETIME = 3.0
_TICK = 0.1
_REST = 4  # A topic rests this many times as long as it took to look at.


@dataclass(frozen=True, slots=True)
class Topic:
    """Something that a page watches, and how often to look at it."""

    look: Callable[[], object]  # Its answer's `repr` stands for the topic.
    every: float  # Seconds.


async def stream(
    topics: Mapping[str, Topic], stopping: threading.Event | None
) -> AsyncIterator[str]:
    """Yield server-sent events: first each topic's mark, then those that have changed.

    The stream ends when the server sets `stopping`. Without that event, it lasts a few seconds.
    """
    ends_at = time.monotonic() + (LIFETIME if stopping else MOUNTED_LIFETIME)
    due, marks = dict.fromkeys(topics, 0.0), dict[str, str]()
    while time.monotonic() < ends_at and not (stopping and stopping.is_set()):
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


# The one stream that keeps a page up to date.

routes = router()

_NEWEST = RunFilter(limit=200)


def events(
    request: Request,
    access: Granted,
    runs: Loader,
    watch: Annotated[list[str], Query(max_length=16)],
) -> StreamingResponse:
    """For about 30 seconds, `{"topic", "mark"}` for each topic in `watch` whenever it changes."""
    topics = {name: _topic(name, request, access, runs) for name in watch}
    unbuffered = {"X-Accel-Buffering": "no"}  # For a proxy in front.
    stopping = getattr(request.app.state, "stopping", None)  # Set by `local.serve`.
    return StreamingResponse(stream(topics, stopping), 200, unbuffered, "text/event-stream")


routes.add_api_route(
    "/events", events, response_class=StreamingResponse, route_class_override=APIRoute
)


def _topic(name: str, request: Request, access: Access, runs: Runs) -> Topic:
    sessions = partial(debug.debugging_of, request, access)
    match name.split("/", 1):
        case ["capabilities"]:  # It never changes. The page learns that the server still answers.
            return Topic(lambda: None, LIFETIME)
        case ["runs"]:
            return Topic(lambda: _runs(access), 1)
        case ["runs", run]:
            return Topic(lambda: _run(access, runs, run), 0.4)
        case ["jobs"]:
            return Topic(lambda: [(j["id"], j["version"]) for j in jobs.unfinished(access)], 0.7)
        case ["jobs", job]:
            return Topic(lambda: jobs.status(access, job)["version"], 0.2)
        case ["chats", session]:
            return Topic(lambda: debug.read_chat(access, session), 0.2)
        case ["debug"]:
            return Topic(lambda: debug.unfinished_sessions(sessions()), 1)
        case ["debug", session]:
            return Topic(lambda: debug.debugger_named(session, sessions(), access).state(), 0.2)
    raise Refused(422, f"There is no topic {name!r} to watch.", "As in: runs, runs/ID or jobs/ID.")


def _runs(access: Access) -> object:
    access.archive.ingest()
    # An older run shows by its being deleted, or by its still running.
    total = count(access) if access.may_see is None else None
    return total, find(access, _NEWEST), find(access, replace(_NEWEST, status="running"))


def _run(access: Access, runs: Runs, run: str) -> object:
    access.archive.ingest()
    summary = access.summary(run)
    if summary.status != "running":
        return summary
    view = runs.load(run, fresh=True).view  # A step's end need not show in the summary.
    return summary, [step.status for step in view.steps], len(view.recording.stdout)
