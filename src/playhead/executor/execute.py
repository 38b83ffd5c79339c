"""The one way in which a program is run under a controller.

Replays, forks, trials, cases, workers, the debugger and chats all come through `execute`, so each
gets the sandbox, and one account of how it ended.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from playhead.changes.written_since import surroundings_of
from playhead.executor.channel import Channel, private_directory
from playhead.executor.controller import Controller, Verdict
from playhead.executor.guard import Guard
from playhead.executor.launch import Exit, Launcher, RunIO, Start, recorded_addresses
from playhead.executor.private_files import PrivateFiles
from playhead.model.errors import PlayheadError
from playhead.model.runs import Program
from playhead.model.steps import TOOLS
from playhead.proxy.launch import Proxy, is_python
from playhead.proxy.output import STRAND, Output, output_of
from playhead.recorder.program import request_of
from playhead.recorder.record import run_status
from playhead.replay.plan import Refuse
from playhead.replay.tape import Tape
from playhead.sandbox.cold import start_cold
from playhead.sandbox.levels import Level
from playhead.sandbox.network import Address
from playhead.sandbox.start import Process, Sandbox
from playhead.system import require_posix
from playhead.workspace import handshake

if TYPE_CHECKING:
    from playhead.protocol import Handshake

# `done`: the program ran to its end, whatever its status. `misuse`: the user's to mend.
Outcome = Literal["done", "diverged", "blocked", "misuse", "cancelled"]

_NOT_LOADED = "The runtime did not load, so nothing that the program did was under control."


@dataclass(frozen=True, slots=True, kw_only=True)
class Ending:
    """How a program under a controller ended."""

    outcome: Outcome
    verdict: Verdict | None  # Why it is neither `done` nor `cancelled`.
    exit_code: int | None  # None if Playhead stopped the program.
    stderr: str  # Its end, if the program did not share ours.
    level: Level | None  # Of the sandbox.

    def run_fields(self) -> dict[str, Any]:
        """Return the fields with which a stored run ends."""
        statuses = {"misuse": "error", "cancelled": "interrupted"}
        status = statuses.get(self.outcome, self.outcome)
        reason = self.verdict and self.verdict.refusal.reason
        if self.verdict and self.verdict.source and not self.verdict.call:
            reason = f"{reason} ({self.verdict.source})"
        return {
            "status": run_status(self.exit_code or 0) if self.outcome == "done" else status,
            "reason": reason,
            "exit_code": self.exit_code,
            "ended_at": time.time(),
        }


def last_line(stderr: str) -> str:
    return stderr.strip().rpartition("\n")[2]


def execute(
    controller: Controller,
    launcher: Launcher,
    run_io: RunIO,
    at_exit: Callable[[Exit], Verdict | None] = lambda ended: None,
) -> Ending:
    """Run the controller's plan. `at_exit` may still find fault with a program that has ended.

    Only a plan with no recording behind it runs outside the sandbox: that is the first start of a
    live debug session or chat, which is a recording itself.
    """
    require_posix("Running a program again")
    try:
        ended, level = _run(controller, launcher, run_io)
    except PlayheadError as error:
        controller.note(status="error", reason=error.message, ended_at=time.time())
        raise
    verdict = None if ended.cancelled else controller.verdict or at_exit(ended)
    outcome: Outcome = "cancelled" if ended.cancelled else "done"
    if verdict:
        outcome = "diverged" if verdict.refusal.verdict == "ended" else verdict.refusal.verdict
        if outcome == "diverged" and controller.files and (missing := controller.files.missing):
            reason = f"{verdict.refusal.reason}\n  {missing}"
            verdict = replace(verdict, refusal=replace(verdict.refusal, reason=reason))
    exit_code = None if controller.verdict else ended.code
    return Ending(
        outcome=outcome, verdict=verdict, exit_code=exit_code, stderr=ended.stderr, level=level
    )


def _run(controller: Controller, launcher: Launcher, run_io: RunIO) -> tuple[Exit, Level | None]:
    plan, workspace = controller.plan, launcher.workspace
    controller.on_live, controller.before_live = run_io.on_live, run_io.before_live
    plan.tape.forms.surroundings = surroundings_of(launcher.program, plan.tape.recording.run)
    with contextlib.ExitStack() as stack:
        directory = stack.enter_context(private_directory())
        channel = stack.enter_context(contextlib.closing(Channel(directory, controller)))
        message = _handshake(controller, launcher)
        message["channel"] = channel.address
        message["debug"] = run_io.is_debugged
        if request := request_of(launcher.program):
            from playhead.hosts.outside import StartupResponder

            status = plan.tape.recording.run.extra.get("response_status")
            message["request"] = {"run": controller.run_id, "status": status}
            message["request"]["protocol"] = request["protocol"]
            controller.outside = StartupResponder(workspace, request, plan, run_io.notify)
        sandbox, spawn = None, partial(_spawn_for_real, message)
        if plan.tape.recording.run.id:
            sandbox = Sandbox(directory, channel.address, plan.policy.real_paths)
            controller.files = PrivateFiles(controller, sandbox, launcher, run_io)
            controller.guard = Guard(controller, sandbox, launcher.settings)
            spawn = partial(controller.guard.spawn, message)
            if not run_io.is_debugged:
                channel.watch(run_io.notify)
        try:
            start = Start(handshake=message, directory=directory, spawn=spawn)
            with _with_proxy(start, controller, sandbox) as start:
                ended = launcher.run(start, controller, run_io)
        finally:
            if sandbox:
                sandbox.close()
        if not channel.was_reached and not ended.cancelled:
            controller.stop(_never_reached(plan.tape, launcher.program, ended))
        if sandbox and controller.files:
            with controller.lock:
                controller.note(extra={"sandbox": sandbox.level, **controller.files.finish()})
        return ended, sandbox.level if sandbox else None


def _never_reached(tape: Tape, program: Program, ended: Exit) -> Refuse:
    """Return the refusal for a program that has ended with no word to the executor."""
    if not tape.providers or is_python(program.command, os.environ, program.cwd):
        return Refuse(verdict="misuse", reason=_NOT_LOADED, hint=handshake.NOT_LOADED_HINT)
    unset = ", ".join(
        name for name in recorded_addresses(tape.recording.run) if name not in os.environ
    )
    reason = f"The program ended with status {ended.code} before its first call."
    return Refuse(verdict="misuse", reason=reason, hint=unset and f"The recording had {unset} set.")


@contextlib.contextmanager
def _with_proxy(start: Start, controller: Controller, sandbox: Sandbox | None) -> Iterator[Start]:
    """Give the run its proxy, which is outside the sandbox and sends only what it is told to."""

    def stopped(was_refused: bool) -> None:
        if not was_refused:
            controller.stop(Refuse(verdict="misuse", reason="Playhead's proxy has failed."))
        if sandbox:
            sandbox.members.end_all()  # The program would take it for an ordinary error.

    def spawn(command: Sequence[str], environ: Mapping[str, str], **options: Any) -> Process:
        cwd, stdout = options["cwd"], options.get("stdout", 1)
        is_kept = not os.isatty(stdout) or any(each.strand == STRAND for each in recording.printed)
        if is_kept and (output := output_of(command, environ, cwd, stdout, start.handshake)):
            options["stdout"] = output.fd
            stack.callback(keep, output)
        process = start.spawn(command, proxy.environment(command, environ, cwd), **options)
        if is_kept and output:
            output.start()
        proxy.start(cwd)
        return process

    def keep(output: Output) -> None:
        output.finish()
        with controller.lock:
            if not controller.transcript.printed:
                controller.transcript.append(*output.record())

    recording = controller.plan.tape.recording
    asked = (s.detail.asked for s in recording.steps if s.kind == "model" and "proxied" in s.extra)
    start.handshake["proxied"] = sorted({"/".join(each.url.split("/")[:3]) for each in asked})
    with contextlib.ExitStack() as stack:
        proxy = Proxy(start.handshake, stopped, start.directory)
        stack.callback(proxy.close)
        if sandbox:
            sandbox.network.serves(Address("", proxy.address["port"]))
        yield replace(start, spawn=spawn)


def _handshake(controller: Controller, launcher: Launcher) -> Handshake:
    """Return what the runtime has to know of the plan."""
    plan = controller.plan
    run, steps = plan.tape.recording.run, plan.tape.steps
    return {
        "run": controller.run_id,
        "workspace": launcher.workspace.path,
        "settings": launcher.settings.values,
        "observed": sorted({step.name for step in steps if not step.controlled}),
        "controlled": sorted({s.name for s in steps if s.kind in TOOLS and s.origin != "imported"}),
        "given_input": sorted({step.name for step in steps if step.extra.get("given_input")}),
        "is_fork": plan.is_fork,
        "trusted": run.is_trusted,
        "foreign": plan.tape.is_foreign,
        "older": bool(run.id) and "runtime" not in run.environment,
    }


def _spawn_for_real(
    message: Handshake,
    command: Sequence[str],
    environ: Mapping[str, str],
    launch: Callable[..., Process] = start_cold,
    **options: Any,
) -> Process:
    return launch(command, handshake.environment(environ, message), None, **options)
