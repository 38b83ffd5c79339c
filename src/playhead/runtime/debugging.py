"""The program's side of a debug session: its marks, Ctrl-C, and pdb in a tool's frame."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Iterator
from types import FrameType
from typing import TYPE_CHECKING, Any

from playhead.runtime.context import process, unrecorded
from playhead.runtime.stack import TRAMPOLINE_MARK, is_user_code

if TYPE_CHECKING:
    from playhead.protocol import Debug, Directive

_MOST_FRAMES = 32  # Each keeps a tool's variables alive.

_marks: list[str] = []
_frames: dict[str, FrameType] = {}


def install() -> None:
    """Leave Ctrl-C to the debugger, and send it the marks that were made so far."""
    # Ctrl-C is the debugger's. A tool's child processes inherit this, and so outlive it too.
    with contextlib.suppress(ValueError):  # Only the main thread may say so.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name in _marks:
        tell({"t": "debug", "mark": name})


def tell(message: Debug) -> None:
    """Send a message to the debugger, if there is one."""
    if process.root and process.handshake.get("debug"):
        process.root.run.send(message)


def mark(name: str) -> None:
    """Tell the debugger of a marked function, once for each name."""
    if name not in _marks:
        _marks.append(name)
        tell({"t": "debug", "mark": name})


@contextlib.contextmanager
def watching(step_id: str, answer: Directive) -> Iterator[None]:
    """Keep the frame of the tool that is about to run, and start pdb in it if the answer asks."""
    name, previous = answer["frame"], sys.getprofile()

    def on_event(frame: FrameType, event: str, _: object) -> None:
        code = frame.f_code
        if event != "call" or code.co_varnames[:1] == (TRAMPOLINE_MARK,):
            return
        if name in ("", code.co_name) and is_user_code(code, frame.f_globals):
            sys.setprofile(None)
            _frames[step_id] = frame
            while len(_frames) > _MOST_FRAMES:
                _frames.pop(next(iter(_frames)), None)
            if answer.get("trace"):
                _pdb().set_trace(frame)

    if previous is None:  # Else the program is being profiled, which matters more.
        sys.setprofile(on_event)
    try:
        yield
    finally:
        if sys.getprofile() is on_event:
            sys.setprofile(None)
        if answer.get("trace"):
            sys.settrace(None)  # `next` on the last line would step into Playhead.


def look_at(step_id: str) -> None:
    """Run pdb in the frame as the tool left it. The tool's result is held meanwhile."""
    frame = _frames.get(step_id)
    try:
        if frame:
            with unrecorded():
                debugger = _pdb()
                debugger.reset()
                debugger.interaction(frame, None)
                sys.settrace(None)
    finally:
        tell({"t": "debug", "looked": frame is not None})


def _pdb() -> Any:
    import pdb

    return pdb.Pdb(nosigint=True)
