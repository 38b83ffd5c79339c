"""Records a program. Every import here delays its start, so the archive is never among them."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from playhead.journal.files import JournalFile, new_id
from playhead.model.errors import PlayheadError
from playhead.proxy.launch import Proxy
from playhead.proxy.output import Output, output_of
from playhead.recorder.program import find_executable, parse_program, program_name, write_entry
from playhead.recorder.supervise import received, supervise
from playhead.workspace import handshake, tool_marks
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

if TYPE_CHECKING:
    from playhead.protocol import Handshake

_PROXY_FAILED = "the proxy has failed, so the program's calls through it will fail too."


class Recorded(NamedTuple):
    """The result of recording a program."""

    run_id: str | None  # None if the workspace could not be written.
    exit_code: int
    notices: list[str]  # What the runtime saw: see `ActiveRun.report_once`.

    def seen(self, kind: str) -> list[str]:
        """Return the rest of each notice that reads `kind:...`."""
        found = (notice.partition(":") for notice in self.notices)
        return list(dict.fromkeys(rest for first, _, rest in found if first == kind))


def run_status(exit_code: int) -> str:
    """Return a run's status for an exit code, which is negative for a signal."""
    return "ok" if exit_code == 0 else "interrupted" if exit_code < 0 else "error"


def record(
    words: Sequence[str],
    describe: Mapping[str, Any],
    warn: Callable[[str], None],
    files: str | None = None,
) -> Recorded:
    """Run a program to its end, and record it.

    `describe` holds the run's name, session, user and tags. Call this from the main thread.
    """
    program, workspace = parse_program(words), Workspace.find()
    command = [find_executable(program["command"][0], os.environ), *program["command"][1:]]
    settings = load_settings()
    message: Handshake = {
        "run": new_id(),
        "workspace": workspace.path,
        "settings": settings.values,
        "streams": [handshake.stream_identity(0), handshake.stream_identity(1)],
        "describe": {name: value for name, value in describe.items() if value},
    }
    with contextlib.ExitStack() as stack:
        if program["entry"]:
            import tempfile

            message["entry"] = write_entry(
                program["entry"], stack.enter_context(tempfile.TemporaryDirectory())
            )
        try:
            if files := files or settings.directory("files"):
                from playhead.recorder.tracked import first_snapshot

                message["files"] = first_snapshot(workspace, files, message["run"], warn)
            journal = stack.enter_context(contextlib.closing(_Journal(workspace, message, program)))
        except OSError as error:
            warn(f"this run is not saved: {workspace.path} cannot be written ({error.strerror}).")
            environ = handshake.environment(os.environ, {**message, "unsaved": True})
            return Recorded(None, _supervise(command, environ), [])
        output = None if os.isatty(1) else output_of(command, os.environ, ".", 1, message)
        environ = {**os.environ, "PYTHONHASHSEED": workspace.hash_seed()}
        beginning = threading.Thread(target=journal.begin)
        with contextlib.closing(Proxy(message, lambda _: warn(_PROXY_FAILED))) as proxy:
            environ = handshake.environment(proxy.environment(command, environ), message)
            proxy.start_before(command)
            exit_code = _supervise(command, environ, beginning.start, proxy.start, output=output)
        beginning.join()
        tool_marks.clean_up(message)
        if (notices := handshake.take_notices(message["notices"])) is None:
            warn(f"this run is not saved: {workspace.path} was deleted while it ran.")
            return Recorded(None, exit_code, [])
        recorded = Recorded(message["run"], exit_code, notices)
        if output and "printed" not in notices:
            journal.append(*output.record())
        if files:
            from playhead.recorder.tracked import last_snapshot

            journal.note(extra=last_snapshot(workspace, message["files"], message["run"]))
        if received:
            journal.note(extra={"signalled": True})
        journal.finish(recorded)
    return recorded


def _supervise(
    command: list[str],
    environ: dict[str, str],
    *started: Callable[[], object],
    output: Output | None = None,
) -> int:
    first = (*started, output.start) if output else started
    try:
        return supervise(
            command, environ, lambda: [each() for each in first], output.fd if output else 1
        )
    except OSError as error:
        raise PlayheadError(f"{command[0]} cannot be started: {error.strerror}.") from None
    finally:
        if output:
            output.finish()


class _Journal:
    """The launcher's own journal: how the run began and how it ended."""

    def __init__(self, workspace: Workspace, message: Handshake, program: dict[str, Any]) -> None:
        workspace.create()
        self._file = JournalFile(workspace.journals, message["run"])
        self._message, self._program, self._started_at = message, program, time.time()
        message["notices"] = self._file.path + handshake.NOTICES
        os.close(os.open(message["notices"], os.O_CREAT | os.O_WRONLY, 0o600))

    def begin(self) -> None:
        """Store how the run began. This is done while the program starts, and not before."""
        from playhead.journal.encoder import Encoder
        from playhead.redact.credentials import credential_names
        from playhead.redact.secrets import Secrets
        from playhead.workspace.provenance import git_state

        message, program, at = self._message, self._program, self._started_at
        self._encoder = Encoder(self._file.write, Secrets(message["settings"], program["command"]))
        first = {"name": program_name(program), **message["describe"], "program": program}
        if "files" in message:
            first["extra"] = {"files": message["files"]}
        environment = {"credentials": credential_names(os.environ)}
        self.note(at=at, started_at=at, environment=environment, **first)
        self.note(environment=git_state("."))

    def append(self, record: Mapping[str, Any], payload: bytes = b"") -> None:
        with contextlib.suppress(OSError):  # The runtime has met the same full disk, and said so.
            self._encoder.append(record, payload)
            self._encoder.flush()

    def note(self, **fields: Any) -> None:
        self.append({"t": "run", "at": time.time(), **fields})

    def finish(self, recorded: Recorded) -> None:
        """Store how the run ended, and the problems that the runtime reported."""
        problems = recorded.seen("problem")
        if "loaded" not in recorded.notices:
            problems.append("The runtime did not load, so nothing was recorded.")
        status = run_status(recorded.exit_code)
        self.note(
            status=status, exit_code=recorded.exit_code, ended_at=time.time(), problems=problems
        )

    def close(self) -> None:
        self._file.close()
