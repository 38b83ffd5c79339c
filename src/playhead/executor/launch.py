"""Chooses the program of a recorded run, and starts it again."""

from __future__ import annotations

import contextlib
import os
import shlex
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Protocol

from playhead.changes.checkout import Checkout
from playhead.executor.choices import Asker
from playhead.executor.controller import Controller
from playhead.executor.hooks import Hold
from playhead.executor.terminal import unseen_terminal, with_terminal, with_time_zone
from playhead.model.errors import PlayheadError
from playhead.model.runs import Printed, Program, Run
from playhead.model.steps import Step
from playhead.recorder.program import (
    find_executable,
    parse_program,
    refuse_a_whole_server,
    request_of,
    require_script,
    sent_to,
    write_entry,
)
from playhead.redact.credentials import REDACTED, credential_names
from playhead.replay.printed import lines_of
from playhead.sandbox.start import Process
from playhead.warm.start import WarmStart
from playhead.workspace import handshake
from playhead.workspace.agent_state import directories_of, known_in
from playhead.workspace.location import Workspace
from playhead.workspace.proxy_variables import addresses_in
from playhead.workspace.settings import Settings
from playhead.workspace.terminal import STREAMS

if TYPE_CHECKING:
    from playhead.protocol import Handshake

_GRACE_SECONDS = 4  # After a verdict. The runtime forces its own exit sooner than this.
# Without these the SDKs fail before they send anything.
_DUMMY_KEYS = {
    "OPENAI_API_KEY": REDACTED,
    "ANTHROPIC_API_KEY": REDACTED,
    "GEMINI_API_KEY": REDACTED,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class RunIO:
    """How the program meets the person who started it."""

    # `shared`: it has our streams. `stderr`: only that one, as under `--json`. `none`: no stream.
    streams: Literal["shared", "stderr", "none"] = "none"
    notify: Callable[[str], None] = lambda message: None
    ask: Asker | None = None  # With nobody to ask, a call that may write is blocked.
    cancel: threading.Event = field(default_factory=threading.Event)
    on_live: Callable[[Step], None] | None = None  # Hears of each live step as it ends.
    # May hold a live model call back. It returns False once the run is cancelled.
    before_live: Callable[[Step, Hold], bool] | None = None
    is_debugged: bool = False
    checkout: Checkout | None = None  # The commit that it sees in place of the working tree.


@dataclass(frozen=True, slots=True)
class Exit:
    """How the program's process exited."""

    code: int
    stderr: str  # Its end, if the program did not share ours.
    cancelled: bool


def program_for(run: Run, words: Sequence[str]) -> Program:
    """Return the program that the user names, else the one that was recorded on this machine."""
    recorded = run.program
    if words:
        named = parse_program(words)
        if request := request_of(recorded):
            if words[0].endswith(".ipynb"):
                require_script(words[0])
                notebook = {"notebook": os.path.abspath(words[0])}
                named |= {"command": ["python", *handshake.ENTRY], "entry": notebook}
            named["entry"] = sent_to(named["entry"], request)
        elif named["entry"] and not words[1:] and recorded and recorded.entry:
            named["entry"] |= {key: recorded.entry[key] for key in ("args", "kwargs")}
        return Program.from_json(named)
    if recorded is None or run.imported:
        was = f"It was recorded with: {_typed(recorded)}\n  " if recorded else ""
        raise PlayheadError(
            f"Run {run.id} was not recorded here, so Playhead will not choose what to start.",
            f"{was}Name the program and its arguments after the run: {run.id} agent.py ...",
        )
    if not os.path.isdir(recorded.cwd):
        raise PlayheadError(
            f"Run {run.id} was recorded in {recorded.cwd}, which is gone.",
            f"Name the program: playhead replay {run.id} {_typed(recorded)}",
        )
    refuse_a_whole_server(run)
    first, *rest = ("python", *handshake.ENTRY) if recorded.target else recorded.command
    if rest and rest[0].endswith(".py") and os.path.basename(first).startswith("python"):
        require_script(rest[0], recorded.cwd)
    interpreter = run.environment.get("interpreter", "")
    if first in ("python", "python3") and os.path.isfile(interpreter):
        first = interpreter
    return replace(recorded, command=(first, *rest))


def _typed(program: Program) -> str:
    return program.target or "-- " + shlex.join(program.command)


@dataclass(frozen=True, slots=True, kw_only=True)
class Start:
    """What `execute` has made ready for a launcher."""

    handshake: Handshake  # For the runtime. A launcher adds to it.
    directory: str  # Private to this run.
    # Starts a process as `Popen` does, inside the sandbox, and gives it the handshake.
    spawn: Callable[..., Process]


class Launcher(Protocol):
    """A way to get the program running."""

    @property
    def program(self) -> Program: ...

    @property
    def workspace(self) -> Workspace: ...

    @property
    def settings(self) -> Settings: ...

    def run(self, start: Start, controller: Controller, run_io: RunIO) -> Exit:
        """Return when the program has ended, has been stopped, or is cancelled."""


@dataclass(frozen=True, slots=True)
class CommandLauncher:
    """Starts the program's command."""

    program: Program
    workspace: Workspace
    settings: Settings
    terminal: Mapping[str, Any] | None = None  # A recorded one, for streams that are not shared.

    def run(self, start: Start, controller: Controller, run_io: RunIO) -> Exit:
        """Start the command, and wait until it has ended, has been stopped, or is cancelled."""
        program, plan = self.program, controller.plan
        run = plan.tape.recording.run
        environ = with_time_zone(_with_dummy_keys(os.environ, run, is_fork=plan.is_fork), run)
        if not (plan.is_fork or plan.policy.opens_network):  # Or a key could go to an old address.
            environ = recorded_addresses(run) | environ
        terminal = self.terminal if run_io.streams == "none" else None
        if terminal is not None:
            environ = with_terminal(environ, terminal)
        if seed := str(
            run.environment.get("hash_seed", "") if run.id else self.workspace.hash_seed()
        ):
            environ |= {"PYTHONHASHSEED": seed} if seed.isdigit() else {}
        command = [find_executable(program.command[0], environ, program.cwd), *program.command[1:]]
        _refuse_isolated(command)
        with contextlib.ExitStack() as stack:
            files = _streams(stack, run_io)
            terminals = stack.enter_context(contextlib.ExitStack())
            stdin, stdout, stderr = (
                terminals.enter_context(unseen_terminal((terminal or {}).get(name), file))
                for name, file in zip(STREAMS, files, strict=True)
            )
            streams = [handshake.stream_identity(stdin), handshake.stream_identity(stdout)]
            start.handshake["streams"] = streams
            if program.entry:
                start.handshake["entry"] = write_entry(program.entry, start.directory)
            warm = WarmStart(program.target, run_io.cancel, partial(_has_begun, controller))
            try:
                given = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
                process = start.spawn(command, environ, cwd=program.cwd, launch=warm, **given)
            except OSError as error:
                raise PlayheadError(f"{command[0]} cannot be started: {error.strerror}.") from None
            cancelled = _wait(process, controller, run_io)
            terminals.close()
            warm.explain()
            return Exit(process.wait(), "" if stderr == 2 else _tail(files[2]), cancelled)


def _has_begun(controller: Controller) -> bool:
    """Return whether the program has begun a step other than a process, as an import may start."""
    return any(step.kind != "process" for step in list(controller.progress.tree.by_id.values()))


def _refuse_isolated(command: list[str]) -> None:
    """Raise PlayheadError if the command starts Python with -I, -E or -S.

    Such a Python would run live, which has to be known before it starts.
    """
    if os.path.basename(command[0]).startswith("python"):
        for word in command[1:]:
            if not word.startswith("-") or word in ("-c", "-m"):
                return
            if word[1:].isalpha() and word[1] not in "WXcm" and set(word) & set("IES"):
                raise PlayheadError(
                    f"Python cannot load the runtime under {word}.", handshake.NOT_LOADED_HINT
                )


def _with_dummy_keys(environ: Mapping[str, str], run: Run, *, is_fork: bool) -> dict[str, str]:
    """Return the environment with placeholders for missing credentials.

    A fork gets only those that the recording had, so that `.env` can still fill the rest.
    """
    named = dict.fromkeys(run.environment.get("credentials", ()), REDACTED)
    dummy_keys = dict.fromkeys(credential_names(named), REDACTED)  # A bundle sets no others.
    # With a key, a coding CLI would leave the sign-in that it has in its own directory.
    if not (is_fork or any(map(os.path.isdir, directories_of(known_in(run), environ)))):
        dummy_keys |= _DUMMY_KEYS
        if "GOOGLE_API_KEY" in named and "GEMINI_API_KEY" not in named:
            del dummy_keys["GEMINI_API_KEY"]  # Google's SDK warns if it finds both.
        if "botocore" in run.environment.get("packages", ()):  # Or it would look for a role.
            dummy_keys |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), REDACTED)
    if "AZURE_OPENAI_API_KEY" in dummy_keys and "AZURE_OPENAI_API_KEY" not in environ:
        dummy_keys["AZURE_OPENAI_ENDPOINT"] = "https://azure.invalid"
    return {**dummy_keys, **environ}


def recorded_addresses(run: Run) -> dict[str, str]:
    """Return the address variables that a proxied program had. It may act otherwise without."""
    found = run.environment.get("addresses")
    pairs = found.items() if isinstance(found, dict) else ()  # The run may come from elsewhere.
    return addresses_in({name: str(url) for name, url in pairs if "\0" not in str(url)})


def _streams(stack: contextlib.ExitStack, run_io: RunIO) -> tuple[int, int, int]:
    if run_io.streams == "shared":
        return 0, 1, 2
    # Files of their own, so that a child which is given /dev/null is not taken to share them.
    stdin, stdout, stderr = (_scratch_file(stack) for _ in range(3))
    return (0, stdout, 2) if run_io.streams == "stderr" else (stdin, stdout, stderr)


def _scratch_file(stack: contextlib.ExitStack) -> int:
    return stack.enter_context(tempfile.TemporaryFile()).fileno()


def _tail(fd: int, size: int = 2000) -> str:
    data = os.pread(fd, size, max(0, os.fstat(fd).st_size - size))
    return "".join(line.text for line in lines_of([Printed(scope=None, data=data)]))


def _wait(process: Process, controller: Controller, run_io: RunIO) -> bool:
    """Wait for the process, ending it on a verdict or a cancel. Return whether it was cancelled."""
    exited, cancel = threading.Event(), run_io.cancel
    urgent = cancel if run_io.is_debugged else exited  # A rewind begins with a cancel.

    def reap() -> None:
        process.wait()
        exited.set()

    threading.Thread(target=reap, daemon=True).start()
    try:
        while not (exited.is_set() or cancel.is_set() or controller.stopped.is_set()):
            urgent.wait(0.05)
    except KeyboardInterrupt:
        cancel.set()
    cancelled = cancel.is_set() and controller.verdict is None
    if cancelled:
        process.terminate()
    try:
        exited.wait(_GRACE_SECONDS)
    finally:
        process.kill()
        exited.wait()
    return cancelled
