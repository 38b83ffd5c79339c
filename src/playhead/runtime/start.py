"""Installs the runtime's hooks: at start-up under `playhead`, or at the first `record()`."""

from __future__ import annotations

import atexit
import json
import os
import sys
from functools import cache, partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from playhead.runtime import (
    console,
    databases,
    entropy,
    frameworks,
    processes,
    reach,
    saved_state,
    servers,
    threads,
)
from playhead.runtime.context import Where, move_to, process
from playhead.runtime.imports import lazily, when_imported
from playhead.runtime.runs import ActiveRun, live_runs
from playhead.runtime.stack import hide_frames
from playhead.workspace.handshake import REPLACED, RUNTIME_VERSION, VARIABLE
from playhead.workspace.location import Workspace
from playhead.workspace.settings import Settings
from playhead.workspace.terminal import terminal, time_zone

if TYPE_CHECKING:
    from playhead.protocol import Handshake

# A library's module, and the module of the runtime that hooks it.
TRANSPORTS = {
    "httpx": "transports.httpx",
    "httpx2": "transports.httpx",
    "urllib3": "transports.urllib3",
    "aiohttp": "transports.aiohttp",
}
_UNSEEN = ("websockets.client", "websocket._core", "grpc._channel", "grpc.aio._channel")
transport_states: dict[str, str | None] = {}  # None if it is hooked, else why not.


def boot() -> None:
    """Join the run that the launcher describes."""
    handshake = process.handshake = json.loads(os.environ[VARIABLE])
    if "_PLAYHEAD_MCP" in os.environ:
        from playhead.workspace.mcp_shims import become_relay

        become_relay()
    if _is_part_of_a_tool(handshake):
        process.handshake = {}
        return
    process.settings = Settings(handshake["settings"])
    if REPLACED in os.environ:  # Its own calls are hooked, so it keeps the user's own addresses.
        from playhead.workspace.proxy_variables import restore

        restore(os.environ)
    join()
    if "reports" in handshake and not handshake.get("child"):
        from playhead.runtime.warm import reports

        reports.install()


def join() -> None:
    """Join the handshake's run, and install those of its hooks that a template has not."""
    handshake = process.handshake
    run = ActiveRun(handshake["run"], Workspace(handshake["workspace"]), handshake.get("channel"))
    process.root = Where(run, handshake.get("step"), strand=handshake.get("strand", ""))
    if handshake.get("quiet"):  # It is part of a tool, and is here only to be kept in the sandbox.
        process.root = process.root._replace(own=True, access="child")
    move_to(process.root)
    if "sandbox" in handshake:
        _enter_sandbox(run)
    run.report_once("loaded")
    if not handshake.get("child"):
        run.note(environment=interpreter())
    install()
    if files := handshake.get("files"):
        run.track_files(Workspace(handshake["workspace"]), files)
    servers.install()
    if handshake.get("debug"):
        from playhead.runtime import debugging

        debugging.install()


def _is_part_of_a_tool(handshake: Handshake) -> bool:
    """Return whether a proxied program's tool has started this Python, as to run some tests."""
    if REPLACED not in os.environ:
        return False
    from playhead.workspace import tool_marks

    return bool(tool_marks.read(handshake, "running"))


@cache
def install_sandbox() -> None:
    """Install the hooks that keep a run in the sandbox, once for the process."""
    from playhead.runtime import guard, secure_random

    guard.install()
    if guard.level() == "in-process":
        from playhead.runtime import native

        native.install()
    secure_random.install()
    when_imported("botocore.auth", lazily("transports.signing"))


def _enter_sandbox(run: ActiveRun) -> None:
    install_sandbox()
    handshake = process.handshake
    is_early = "request" in handshake and not handshake["sandbox"].get("has_code")
    if handshake["sandbox"]["has_past"] and not (handshake.get("child") or is_early):
        from playhead.runtime.files.restore import restore, run_script_from_view

        restore(run)
        if handshake["sandbox"]["level"] != "sandbox":
            run_script_from_view()


def interpreter() -> dict[str, Any]:
    """Describe this Python, where it runs, and which kinds of step this runtime makes."""
    found: dict[str, Any] = {"interpreter": sys.executable, "python": sys.version.partition(" ")[0]}
    found |= {"terminal": terminal(), "time_zone": time_zone()}
    seed = os.environ.get("PYTHONHASHSEED", "")
    found |= {"hash_seed": seed} if seed.isdigit() else {}
    return found if process.handshake.get("older") else {**found, "runtime": RUNTIME_VERSION}


@cache
def install() -> None:
    """Install the hooks that every run needs, once for the process."""
    console.install()
    entropy.install()
    threads.install()
    processes.install()
    reach.install()
    databases.install()
    for library in TRANSPORTS:
        when_imported(library, partial(_hook_transport, library))
    when_imported("http.client", lazily("transports.http_client"))
    when_imported("ssl", lambda _: None)  # It imports `socket`, whose hook has to wait for its end.
    for module in ("socket", "pycurl", "curl_cffi.curl"):
        when_imported(module, lazily("transports.own_sockets"))
    for module in _UNSEEN:
        when_imported(module, lazily("transports.unseen"))
    frameworks.install()
    saved_state.install()
    if any(":" in key for key in process.settings.tools):
        from playhead.runtime.tools import named

        named.install()
    atexit.register(_save_unfinished)
    if sys.version_info < (3, 11):
        _hide_frames_at_exit()


def _hook_transport(library: str, module: ModuleType) -> None:
    transport_states[library] = "the hook does not fit this version"
    lazily(TRANSPORTS[library])(module)
    transport_states[library] = None


def _save_unfinished() -> None:
    for run in list(live_runs):
        run.save_unfinished()


def _hide_frames_at_exit() -> None:
    """Hide Playhead's frames when an uncaught error is printed.

    In Python 3.10, a bare `raise` puts back the traceback that was edited.
    """
    show = sys.excepthook

    def excepthook(kind: type[BaseException], error: BaseException, _: object) -> None:
        hide_frames(error)
        show(kind, error, error.__traceback__)

    sys.excepthook = excepthook
