"""What the program reads from stdin, as steps, and what it writes to stdout."""

from __future__ import annotations

import builtins
import io
import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any

from playhead.journal.frames import dump_json
from playhead.redact.credentials import is_typed_secret
from playhead.runtime.context import Where, contained, current, process, unrecorded
from playhead.runtime.imports import when_imported
from playhead.runtime.patch import StandIn, patch
from playhead.runtime.runs import live_runs, now
from playhead.runtime.stack import called_from, is_user_code
from playhead.runtime.step import Effect
from playhead.workspace.handshake import stream_identity

if TYPE_CHECKING:
    from playhead.protocol import Output

_LONGEST_PROMPT = 200


def install() -> None:
    """Hook `input`, stdin and stdout, where they are the program's own streams."""
    streams = process.handshake.get("streams")
    if streams is None or streams[1] == stream_identity(1):
        watch_stdout(sys.stdout)
        if not process.handshake.get("older"):
            _watch_descriptor()
    if streams is None or streams[0] == stream_identity(0):
        patch(builtins, "input", recorded_input)
    if streams and streams[0] == stream_identity(0) and type(sys.stdin) is io.TextIOWrapper:
        sys.stdin = _Stdin(sys.stdin)
    when_imported("getpass", lambda module: patch(module, "getpass", _getpass))


@contained
def _printed(data: Any) -> bool:
    """Report output, and return whether a debugger takes it over. Its prompt is on the terminal."""
    if where := current():
        data = data.encode(errors="replace") if isinstance(data, str) else bytes(data)
        where.run.last_printed = (where.run.last_printed + data)[-_LONGEST_PROMPT:]
        return report_output(where, data)
    return False


def report_output(where: Where, data: bytes) -> bool:
    """Keep what was written to stdout. Returns whether a debugger takes it over."""
    if "relays_output" in process.handshake:
        where.run.report_once("printed")
    output: Output = {"t": "out", "scope": where.tool, "strand": where.strand, "at": now()}
    return "withheld" in where.run.send(output, data).record


def watch_stdout(stdout: Any) -> None:
    """Record what is written to this stream as the program's output."""

    def write(original: Any, data: Any) -> Any:
        if data and process.handshake.get("debug"):
            return len(data) if _printed(data) else original(data)
        written = original(data)
        if data and not ("pdb" in sys.modules and _is_from_pdb()):
            _printed(data)
        return written

    if type(stdout) is io.TextIOWrapper:
        # Text then reaches the buffer at once, in the context of the code that printed it. The
        # buffer is flushed as before.
        stdout.reconfigure(write_through=True)
        patch(stdout.buffer, "write", write)
    elif hasattr(stdout, "__dict__"):  # A notebook's.
        patch(stdout, "write", write)


def _watch_descriptor() -> None:
    """Record what is written to stdout by its number, while that leads where it did at first."""
    first, real_write, real_writev = [None, stream_identity(1)], os.write, os.writev

    def is_stdout(fd: object) -> bool:
        # A warm start gets its own streams after this hook is in place.
        return fd == 1 and stream_identity(1) == (process.handshake.get("streams") or first)[1]

    def write(fd: int, data: Any, /) -> int:
        written = real_write(fd, data)
        if written and is_stdout(fd):
            _printed(bytes(data)[:written])
        return written

    def writev(fd: int, buffers: Any, /) -> int:
        written = real_writev(fd, buffers)
        if written and is_stdout(fd):
            _printed(b"".join(buffers)[:written])
        return written

    def fdopen(original: Any, fd: int, *args: Any, **kwargs: Any) -> Any:
        stream = original(fd, *args, **kwargs)
        if is_stdout(fd):
            watch_stdout(stream)
        return stream

    for real, instead in ((real_write, write), (real_writev, writev)):
        setattr(os, real.__name__, StandIn(real, instead))
    patch(os, "fdopen", fdopen)


def _is_from_pdb() -> bool:
    """Return whether `pdb` is printing, which is no output of the program's."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not is_user_code(frame.f_code, frame.f_globals):
        if frame.f_globals.get("__name__") == "pdb":
            return True
        frame = frame.f_back
    return False


def recorded_input(original: Callable[..., str], prompt: object = "", /) -> str:
    """Serve as `input`, with the line as a step."""
    if current() is None or called_from("bdb"):
        return original(prompt)
    withheld = _printed(str(prompt))

    def show(line: str) -> None:
        sys.stdout.write(f"{prompt}{line}\n" if sys.stdout.isatty() else str(prompt))

    asked = {"prompt": str(prompt)}
    return _read("input", asked, lambda: original(prompt), None if withheld else show)


def _getpass(original: Callable[..., str], *args: Any, **kwargs: Any) -> str:
    """Learn a password. It is no step, so a replay asks for it again."""
    typed = original(*args, **kwargs)
    for run in live_runs:
        run.secrets.learn(typed)
    return typed


@contained
def _begin(where: Where, name: str, asked: dict[str, Any]) -> Effect:
    return Effect(where, {"kind": "input", "name": name}, dump_json(asked))


def _read(
    name: str, asked: dict[str, Any], read: Callable[[], str], show: Callable[[str], None] | None
) -> str:
    """Read a line as an `input` step, or return the recorded one."""
    where = current()
    if where is None or called_from("getpass", "bdb"):
        return read()
    effect = _begin(where, name, asked)
    if effect is None:
        return read()
    effect.answer.wait()
    if effect.decision.record.get("leave"):  # The user has no further message.
        if effect.given:
            effect.end_as_given()
            effect.answer.wait()
        if where.run.report_once("left"):
            sys.exit(0)
        os._exit(0)  # It has caught the exit, and would ask for ever.
    if effect.given:
        error, line = effect.given_error(), effect.given_value() or ""
        if show:
            with unrecorded():
                show(line)
        effect.end_as_given()
        effect.answer.wait()
        if error:
            raise error
        return line
    try:
        with unrecorded():
            line = read()
    except BaseException as error:
        effect.end_with_error(error)
        raise
    _store_line(effect, asked.get("prompt"), line)
    effect.answer.wait()
    return line


@contained
def _store_line(effect: Effect, prompt: str | None, line: str) -> None:
    """End the step with what was typed, which is a secret if its prompt asks for one."""
    run = effect.where.run
    printed, run.last_printed = run.last_printed, b""
    if is_typed_secret(prompt or printed.decode(errors="replace"), line):
        run.secrets.learn(line.strip())
    effect.end_with_value(line)


class _Stdin(io.TextIOWrapper):
    """A stdin whose reads are steps.

    A subclass, because iteration over the exact type goes past any patched `readline`.
    """

    def __init__(self, real: Any) -> None:
        super().__init__(real.buffer, real.encoding, real.errors, "\n", real.line_buffering)
        self.mode = "r"  # type: ignore[misc]

    def read(self, size: int | None = -1, /) -> str:
        return _read("stdin", {}, lambda: io.TextIOWrapper.read(self, size), None)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return _read("stdin", {}, lambda: io.TextIOWrapper.readline(self, size), None)

    def __del__(self) -> None:
        """The buffer is the real stdin's too, and stays open."""
