"""Keeps a shipper running through server outages, and takes turns with other shippers.

A second shipper for the same workspace and project waits, and takes over when the first ends. A
shipper that deletes runs does not work beside any other, even one for another server.
"""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from playhead.archive.database import DatabaseFailure
from playhead.model.errors import PlayheadError
from playhead.system import lock
from playhead.team.client.http import TOKEN, Server, ServerError, Warn, patiently
from playhead.team.client.ledger import Ledger
from playhead.team.client.local import Local
from playhead.team.client.shipper import Shipper, ShipperOptions, Tally

_TICK_S = 0.5
_LONGEST_PAUSE_S = 30
_CHECK_EVERY_S = 60
_NEW_TOKEN = f"Set {TOKEN} to a token with the role writer, and start it again."


class Follower:
    """Runs a shipper's rounds. It is safe to stop at any moment, by an exception or by force."""

    def __init__(self, server: Server, local: Local, options: ShipperOptions, say: Warn) -> None:
        self._server, self._local, self._options, self._say = server, local, options, say
        self._failures = 0
        self.project: str | None = None
        self.tally = Tally()

    def follow(self, every_minute: Callable[[], object]) -> None:
        """Check the token, take the workspace's locks, and ship runs until stopped.

        With the `once` option, return when nothing is left to send.
        """
        while not self._survives(self._check):
            pass
        assert self.project is not None
        with ExitStack() as stack:
            workspace = self._local.workspace
            ledger = stack.enter_context(closing(Ledger(workspace, self._server.url, self.project)))
            # One that deletes must be alone, or it would take runs from under the others.
            stack.enter_context(self._turn("shippers", alone=self._options.delete))
            stack.enter_context(self._turn(f"shipper-{ledger.destination}", alone=True))
            self._local.database.prepare()
            stack.enter_context(self._local.database.held_open())
            shipper = Shipper(
                self._server, self._local, ledger, self._options, self.tally, self._say
            )
            if self._options.once:
                while shipper.round():
                    pass
            else:
                self._say(f"Sending {workspace.path} to {self.project} on {self._server.url}.")
                self._for_ever(shipper, every_minute)

    def _for_ever(self, shipper: Shipper, every_minute: Callable[[], object]) -> None:
        checked_at = time.monotonic()

        def one_round() -> None:
            nonlocal checked_at
            # No run is packed for a server that is still away, and a quiet shipper too finds out
            # that its token was revoked.
            if (is_time := time.monotonic() - checked_at > _CHECK_EVERY_S) or self._failures:
                self._check()
            if is_time:
                checked_at = time.monotonic()
                every_minute()
            if not shipper.round():
                time.sleep(_TICK_S)

        while True:
            self._survives(one_round)

    def _check(self) -> None:
        said = patiently(lambda: self._server.document("GET", "/v1/project"))
        if not isinstance(project := said.get("project"), str):
            raise self._server.stranger("something other than a project")
        if said.get("role") == "reader":
            raise PlayheadError(f"This token can only read {project}.", _NEW_TOKEN)
        if self.project not in (None, project):
            raise PlayheadError(f"The token's project is now {project}.", "Start this again.")
        self.project = project

    def _survives(self, attempt: Callable[[], object]) -> bool:
        """Call `attempt`, and return whether it succeeded.

        After a temporary failure it pauses. Only the first of a series of failures is reported.
        """
        try:
            attempt()
        except (ServerError, DatabaseFailure) as error:
            if getattr(error, "status", None) in (401, 403):
                stopped = f"{error.message} The shipper has stopped, and no run is lost."
                raise PlayheadError(stopped, _NEW_TOKEN) from None
            if self._options.once:
                raise
            if not self._failures:
                self._say(f"{error}\n  Runs wait on this disk, and go when that has passed.")
            pause = min(_TICK_S * 2 ** min(self._failures, 10), _LONGEST_PAUSE_S)
            self._failures += 1
            # By chance, so that a fleet does not come back all at once.
            time.sleep(getattr(error, "retry_after", None) or pause * random.uniform(0.5, 1))
            return False
        if self._failures:
            self._failures = 0
            self._say("Sending again.")
        return True

    @contextmanager
    def _turn(self, name: str, *, alone: bool) -> Iterator[None]:
        path = os.path.join(self._local.workspace.path, f"{name}.lock")
        with open(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600)) as file:
            if not lock(file.fileno(), shared=not alone, wait=False):
                busy = "Another shipper is at work in this workspace."
                if self._options.once:
                    raise PlayheadError(busy, "Leave the runs to it, or stop it first.")
                self._say(f"{busy} This one takes over when it ends.")
                lock(file.fileno(), shared=not alone)
            yield
