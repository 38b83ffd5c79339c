"""Sends the recorded request through the app, and then ends the process."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import traceback
from collections.abc import Iterator
from typing import Any, NoReturn

from playhead.redact.credentials import REDACTED
from playhead.runtime.context import Where, inside, process, unrecorded
from playhead.runtime.files.restore import restore
from playhead.runtime.halt import halted
from playhead.runtime.runs import ActiveRun, live_runs
from playhead.runtime.servers import asgi, wsgi
from playhead.runtime.servers.messages import Request, Response
from playhead.runtime.servers.recording import note_response
from playhead.runtime.stack import hide_frames
from playhead.workspace.location import Workspace


def resend(app: Any) -> NoReturn:
    """Send the recorded request to a WSGI or ASGI app, and exit."""
    sending = _Sending()
    if sending.protocol == "asgi":
        import asyncio

        asyncio.run(resend_async(app))
    with sending.and_exit(), sending.as_the_run():
        wsgi.send_request(app, sending.request, sending.response)
    raise AssertionError("the process has ended")


async def resend_async(app: Any, *, lifespan: bool = True) -> None:
    """Do the same as `resend`, from a running event loop.

    `lifespan` runs the app's start-up first.
    """
    sending = _Sending()
    if sending.protocol == "wsgi":
        import asyncio

        await asyncio.to_thread(resend, app)
    with sending.and_exit():
        around: Any = asgi.lifespan_of(app) if lifespan else contextlib.nullcontext({})
        async with around as state:
            with sending.as_the_run():
                await asgi.send_request(app, sending.request, sending.response, state)


class _Sending:
    def __init__(self) -> None:
        handshake = process.handshake
        with unrecorded(), open(handshake["entry"], "rb") as file:
            entry = json.load(file)
        credentials = process.settings.values.get("server", {}).get("credentials", {})
        self.protocol = entry["protocol"]
        self.request, self.response = Request.from_stored(entry["request"], credentials), Response()
        self._recorded = handshake["request"]
        workspace = Workspace(handshake["workspace"])
        self._run = ActiveRun(self._recorded["run"], workspace, handshake["channel"])
        if "sandbox" in handshake and handshake["sandbox"]["has_past"]:
            restore(self._run)
        self._run.secrets.learn_headers((n.lower(), v) for n, v in self.request.credentials())
        self._exit_code = 1

    @contextlib.contextmanager
    def and_exit(self) -> Iterator[None]:
        """Exit the process at once after the block, since a server's threads
        and tasks do not end.
        """
        try:
            yield
        except asgi.StartUpFailed as error:
            if not halted.is_set():
                print(error, file=sys.stderr)
            cause = str(error).strip().rpartition("\n")[2]
            self._fail(f"The app's start-up failed, so the request was not sent: {cause}", True)
        finally:
            with contextlib.suppress(BaseException):
                for run in list(live_runs):
                    run.save_unfinished()
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(self._exit_code)

    @contextlib.contextmanager
    def as_the_run(self) -> Iterator[None]:
        failed = False
        try:
            with inside(Where(self._run)):
                yield
        except Exception as error:
            failed = True
            if not halted.is_set():
                hide_frames(error)
                traceback.print_exception(error)
                self._run.note(reason=f"{type(error).__name__}: {error}")
        self._run.save_unfinished()
        note_response(self._run, self.response)
        self._compare_status()
        self._exit_code = int(failed or (self.response.status or 500) >= 500)
        self._run.send({"t": "responded"})

    def _compare_status(self) -> None:
        now, before = self.response.status, self._recorded["status"]
        missing = [name for name, value in self.request.credentials() if REDACTED in value]
        if now in (401, 403) and now != before and missing:
            self._fail(
                f"The app answered {now}. The request's credentials were never stored: "
                f"{', '.join(missing)}.\n  Give test ones in playhead.toml, under "
                f'[server.credentials]: {missing[0]} = "..."',
                True,
            )
        elif before and now != before and not process.handshake["is_fork"]:
            self._fail(f"The app answered {now}; in the recording it was {before}.", False)

    def _fail(self, reason: str, misuse: bool) -> None:
        self._run.send({"t": "fail", "reason": reason, "misuse": misuse})
