"""Replays a run, or each turn of a session."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from playhead.executor.launch import RunIO
from playhead.executor.replay import Replayed, replay
from playhead.inspector.view import SESSION, RunView, SessionView, load_session
from playhead.workspace.location import Workspace


def run_replay(workspace: Workspace, view: RunView, run_io: RunIO, **options: Any) -> Replayed:
    """Replay a run or a whole session. The options are those of `replay`."""
    if view.run.id.startswith(SESSION):
        return replay_session(workspace, view.run.id, run_io, **options)
    return replay(workspace, view, run_io, has_output=True, reads_files=False, **options)


def replay_session(workspace: Workspace, ref: str, run_io: RunIO, **options: Any) -> Replayed:
    """Replay each turn on the state that it read at the time, and stop at one that differs."""
    session, stdout = stored_session(workspace, ref), ""
    run_io = saying_each_once(run_io)
    for index, turn in enumerate(session.turns):
        replayed = replay(workspace, turn, run_io, has_output=True, reads_files=False, **options)
        stdout += replayed.stdout
        if replayed.status != "faithful":
            step = replayed.step and session.number(index, replayed.step)
            report = f"turn {index + 1}: {replayed.report}"
            return replace(replayed, stdout=stdout, step=step, report=report)
    return replace(
        replayed,
        stdout=stdout,
        report=f"replay of {ref} was faithful in each of its {session.run.name}.",
    )


def stored_session(workspace: Workspace, ref: str) -> SessionView:
    """Load the session that `session:ID` names."""
    from playhead.archive.store import Archive

    return load_session(Archive.open(workspace), ref.removeprefix(SESSION))


def saying_each_once(run_io: RunIO) -> RunIO:
    """Return a `RunIO` that does not repeat a remark for each turn."""
    said: set[str] = set()

    def notify(message: str) -> None:
        if message not in said:
            said.add(message)
            run_io.notify(message)

    return replace(run_io, notify=notify)
