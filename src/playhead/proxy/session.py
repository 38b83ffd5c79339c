"""What the proxy's connections share: its secret, the runs that it records, and its authority."""

from __future__ import annotations

import contextlib
import hmac
import os
import ssl
import threading
from typing import TYPE_CHECKING, Any

from playhead.proxy.hosts import is_provider
from playhead.runtime.context import Where, inside, process, warn
from playhead.runtime.halt import Halt
from playhead.runtime.proxied.tools import conversations
from playhead.runtime.runs import ActiveRun
from playhead.workspace import tool_marks
from playhead.workspace.agent_state import names_in
from playhead.workspace.handshake import RUNTIME_VERSION
from playhead.workspace.location import Workspace
from playhead.workspace.proxy_variables import Place, addresses_in, place_in
from playhead.workspace.terminal import time_zone

if TYPE_CHECKING:
    from playhead.proxy.authority import Authority


class Session:
    """The proxy's state. `setup` is what `launch.py` has sent."""

    def __init__(self, setup: dict[str, Any]) -> None:
        self.address, self._setup = process.handshake["proxy"], setup
        self._lock = threading.RLock()
        self._runs: dict[str, ActiveRun] = {}
        self._authority: Authority | None = None
        self._trust: dict[str, str] = {}
        self._contexts: dict[str, ssl.SSLContext | None] = {}

    def place(self, token: str) -> Place | None:
        """Return the place that a token names, or None if it lacks the secret."""
        secret = self.address["secret"]
        if not hmac.compare_digest(token[: len(secret)].encode(), secret.encode()):
            return None
        return place_in(token[len(secret) :])

    def where(self, place: Place) -> Where:
        """Return a place as the runtime has it, and join its run at the first call."""
        run = self._run(place.run)
        if run.report_once("loaded") and not (place.is_guest or process.handshake.get("older")):
            run.note(environment={"runtime": RUNTIME_VERSION, "time_zone": time_zone()})
        if run.report_once("addresses") and (addresses := addresses_in(os.environ)):
            run.note(environment={"addresses": addresses})
        return Where(run, place.step, place.tool, place.strand)

    def _run(self, run_id: str) -> ActiveRun:
        handshake = process.handshake
        run_id = run_id or handshake["run"]
        with self._lock:
            if (run := self._runs.get(run_id)) is None:
                workspace = Workspace(handshake["workspace"])
                run = self._runs[run_id] = ActiveRun(run_id, workspace, handshake.get("channel"))
                run.secrets.learn(self.address["secret"])
        return run

    def watch(self, command: list[str]) -> None:
        """Get ready to keep the files that the run's program changes. It has not started yet."""
        run = self._run("")
        with inside(Where(run)):
            conversations(run).watch(Where(run), names_in(command))

    def trust(self) -> dict[str, str]:
        """Return the variables with which a child accepts the proxy's certificates."""
        with self._lock:
            self._trust = self._trust or self._own_authority().variables(os.environ)
            return self._trust

    def context_for(self, host: str) -> ssl.SSLContext | None:
        """Return the context with which to stand for a host, or None if it is only passed on."""
        with self._lock:
            if host not in self._contexts:
                named = tool_marks.read(process.handshake, "hosts")
                is_read = host in named or is_provider(host, os.environ)
                self._contexts[host] = self._own_authority().context_for(host) if is_read else None
            return self._contexts[host]

    def was_distrusted(self, where: Where, host: str) -> None:
        """Pass a host's traffic on unread from now on: the program refuses our certificate."""
        self._contexts[host] = None
        problem = f"Calls to {host} are not recorded: the program refuses the proxy's certificate."
        warn(f"{problem}\n  Set the provider's address variable, such as OPENAI_BASE_URL.")
        where.run.note(problems=[problem])

    def _own_authority(self) -> Authority:
        if self._authority is None:
            from playhead.proxy.authority import Authority

            self._authority = Authority(self._setup["directory"], self._setup["authority"])
        return self._authority

    def close(self) -> None:
        """Save the streams that are still open, and delete the authority's files."""
        for run in list(self._runs.values()):
            if finish := run.unfinished.pop("conversations", None):
                with contextlib.suppress(Halt):
                    finish()
            if not run.steered:
                run.save_unfinished()
                run.close()
        if self._authority:
            self._authority.delete()
        elif made := self._setup["authority"]:  # The launcher may have been killed.
            import shutil

            shutil.rmtree(made[0], ignore_errors=True)
