"""The server inside another product, whose own rules say who may see a run and who may fork it."""

from __future__ import annotations

import atexit
import inspect
import threading
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import anyio.from_thread
from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import FileResponse

from playhead.archive.store import Archive, RunSummary
from playhead.experiments.jobs import LocalJobs
from playhead.inspector.listing import run_document
from playhead.inspector.shapes import RunDocument
from playhead.server.access import Access, Refused
from playhead.server.app import create_app
from playhead.service.refresh import refreshed
from playhead.workspace.location import Workspace

_ELEMENT = Path(__file__).with_name("panel.js")
YesOrNo = bool | Awaitable[bool]


def embedded_app(
    workspace: Workspace,
    may_see: Callable[[Request, RunDocument], YesOrNo] | None,
    may_execute: Callable[[Request], YesOrNo] | None,
) -> FastAPI:
    """Return the app that a host mounts, guarded by the host's two rules.

    Nothing is opened before the first request, since a fork imports the host's modules too.
    """
    opening = threading.Lock()

    @cache
    def archive() -> Archive:
        return refreshed(Archive.open(workspace))

    @cache
    def jobs() -> LocalJobs:
        made = LocalJobs(workspace)
        atexit.register(made.close)  # A mounted app hears of no shutdown.
        return made

    def gate(request: Request) -> Access:
        if _is_from_elsewhere(request):
            raise Refused(403, "Pages of other sites may not use this panel.")
        if may_see is None:
            raise Refused(
                403, "Nobody may see a run here yet.", "Give `playhead.panel` a `may_see` function."
            )

        def sees(run: RunSummary) -> bool:
            return _is_yes(may_see(request, run_document(run)))

        executes = may_execute is not None and _is_yes(may_execute(request))
        with opening:
            return Access(archive=archive(), jobs=jobs() if executes else None, may_see=sees)

    element = APIRouter()
    element.add_api_route("/panel.js", lambda: FileResponse(_ELEMENT, media_type="text/javascript"))
    return create_app(gate, routers=[element], framed_by="'self'")


def _is_from_elsewhere(request: Request) -> bool:
    """Return whether a page of another site made the request.

    The host's cookies come with any site's request. A proxy may change `Host`, so it is last.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")


def _is_yes(answer: YesOrNo) -> bool:
    """Return the answer of a host's rule, awaited if it has to be.

    Routes run in worker threads, so a host's `async def` goes back to its event loop.
    """

    async def awaited(pending: Awaitable[bool]) -> bool:
        return await pending

    return bool(anyio.from_thread.run(awaited, answer) if inspect.isawaitable(answer) else answer)
