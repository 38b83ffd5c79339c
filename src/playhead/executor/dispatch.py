"""Chooses how a replay or a fork is carried out, by the kind of run and the flags."""

from __future__ import annotations

from collections.abc import Sequence

from playhead.executor.fork import Forked, fork_program
from playhead.executor.launch import RunIO
from playhead.executor.only_step import fork_one_step
from playhead.executor.plan import ForkSpec
from playhead.executor.replay import Replayed, replay
from playhead.executor.sessions import fork_session, replay_session
from playhead.executor.simulation import is_simulated, simulate
from playhead.inspector.view import SESSION, RunView
from playhead.workspace.location import Workspace


def run_replay(
    workspace: Workspace, view: RunView, run_io: RunIO, **options: Sequence[str]
) -> Replayed:
    """Replay a run or a whole session. The options are those of `replay`."""
    if view.run.id.startswith(SESSION):
        return replay_session(workspace, view.run.id, run_io, **options)
    return replay(workspace, view, run_io, **options)


def run_fork(workspace: Workspace, parent: RunView, spec: ForkSpec, run_io: RunIO) -> Forked:
    """Fork a run, a session or an imported trace.

    Raises PlayheadError, with nothing run or stored, if the fork cannot be made.
    """
    if parent.run.id.startswith(SESSION):
        return fork_session(workspace, parent.run.id, spec, run_io)
    if is_simulated(parent, spec):
        return simulate(workspace, parent, spec, run_io)
    if spec.only_step:
        return fork_one_step(workspace, parent, spec)
    return fork_program(workspace, parent, spec, run_io)
