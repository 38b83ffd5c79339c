"""The debugger as an app to mount in another product's server."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from playhead.model.errors import PlayheadError, installing

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.types import ASGIApp


def panel(
    *,
    may_see: Callable[[Request, Any], bool | Awaitable[bool]] | None = None,
    may_execute: Callable[[Request], bool | Awaitable[bool]] | None = None,
    workspace: str | os.PathLike[str] | None = None,
) -> ASGIApp:
    """An ASGI app that serves `<playhead-panel>`, and the runs that it shows.

    `may_see(request, run)` says whether this visitor may see a run, and `may_execute(request)`
    whether they may fork those that they see. Without them, nobody may.
    """
    for name, rule in {"may_see": may_see, "may_execute": may_execute}.items():
        if rule is not None and not callable(rule):
            raise PlayheadError(
                f"{name} must be a function of the request, not {rule!r}.",
                "As in: may_see=lambda request, run: run.user == user_of(request)",
            )
    if not find_spec("fastapi"):
        raise PlayheadError("The panel needs the extra `ui`.", installing("ui"))
    from playhead.api.client import as_document
    from playhead.server.panel import embedded_app
    from playhead.workspace.location import Workspace

    def sees(request: Request, run: object) -> bool | Awaitable[bool]:
        assert may_see
        return may_see(request, as_document(run))

    place = Workspace(os.path.abspath(workspace)) if workspace else Workspace.find()
    return embedded_app(place, sees if may_see else None, may_execute)
