"""Sends the recorded request through the app, and then ends the process."""

from __future__ import annotations

import contextlib
import sys
import traceback
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from playhead.model.runs import UNITS
from playhead.redact.credentials import REDACTED
from playhead.runtime.context import inside, process
from playhead.runtime.halt import halted
from playhead.runtime.servers import asgi, wsgi
from playhead.runtime.servers.again import Again
from playhead.runtime.servers.messages import Request, Response
from playhead.runtime.servers.recording import note_response
from playhead.runtime.stack import hide_frames


def resend(app: Any) -> None:
    """Send the recorded request to a WSGI or ASGI app, and exit."""
    if process.handshake["request"]["protocol"] != "wsgi":
        import asyncio

        asyncio.run(resend_async(app))
    with Again() as again:
        sending = _Sending(again)
        with sending.as_the_run():
            wsgi.send_request(app, sending.request, sending.response)


async def resend_async(app: Any, *, lifespan: bool = True) -> None:
    """Do the same as `resend`, from a running event loop.

    `lifespan` runs the app's start-up first. The work may be that of a host which the app mounts.
    """
    protocol = process.handshake["request"]["protocol"]
    if protocol == "wsgi":
        import asyncio

        await asyncio.to_thread(resend, app)
    with Again() as again:
        sending = None if protocol in UNITS else _Sending(again)
        around: Any = asgi.lifespan_of(app) if lifespan else contextlib.nullcontext({})
        try:
            async with around as state:
                if sending:
                    with sending.as_the_run():
                        await asgi.send_request(app, sending.request, sending.response, state)
                else:
                    await import_module(f"playhead.runtime.servers.{protocol}").resend(again)
        except asgi.StartUpFailed as error:
            if not halted.is_set():
                print(error, file=sys.stderr)
            cause = str(error).strip().rpartition("\n")[2]
            again.unit.refuse(f"The app's start-up failed, so the request was not sent: {cause}")


class _Sending:
    def __init__(self, again: Again) -> None:
        self.request = Request.from_stored(again.unit.request, process.settings.credentials)
        self.response, self._again, self._run = Response(), again, again.unit.where.run
        again.restore_files()
        self._run.secrets.learn_headers((n.lower(), v) for n, v in self.request.credentials())

    @contextlib.contextmanager
    def as_the_run(self) -> Iterator[None]:
        failed = False
        try:
            with inside(self._again.unit.where):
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
        self._again.exit_code = int(failed or (self.response.status or 500) >= 500)
        self._run.send({"t": "responded"})

    def _compare_status(self) -> None:
        now, before = self.response.status, process.handshake["request"]["status"]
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
