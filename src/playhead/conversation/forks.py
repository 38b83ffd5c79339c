"""Chooses how a fork is carried out, by the kind of run and the flags."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from playhead.conversation.inputs import Inputs
from playhead.conversation.sessions import fork_session
from playhead.conversation.user import User, require_valid
from playhead.executor.controller import Controller
from playhead.executor.fork import Forked, fork_program
from playhead.executor.launch import RunIO, program_for
from playhead.executor.only_step import fork_one_step
from playhead.executor.plan import ForkSpec
from playhead.executor.simulation import is_simulated, simulate
from playhead.inspector.view import SESSION, RunView
from playhead.model.errors import PlayheadError
from playhead.recorder.program import request_of
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings


def run_fork(workspace: Workspace, parent: RunView, spec: ForkSpec, run_io: RunIO) -> Forked:
    """Fork a run, a session or an imported trace.

    Raises PlayheadError, with nothing run or stored, if the fork cannot be made.
    """
    require_valid(spec)
    if parent.run.id.startswith(SESSION):
        return fork_session(workspace, parent.run.id, spec, run_io)
    _require_a_user(parent, spec)
    if is_simulated(parent, spec):
        return simulate(workspace, parent, spec, run_io)
    if spec.only_step:
        return fork_one_step(workspace, parent, spec, run_io)
    user = User(parent, spec, load_settings(program_for(parent.run, spec.program).cwd))
    user.require_model()

    @contextmanager
    def talking(controller: Controller) -> Iterator[None]:
        user.label(controller.transcript)
        Inputs(controller, parent, spec, run_io, user)
        yield
        if not (controller.verdict or run_io.cancel.is_set()):
            user.remark_on_end(run_io)
            if (user.limit or spec.say) and not (user.was_asked or _has_turns(parent)):
                run_io.notify(
                    "the program read no input that Playhead records, so its turns could not be "
                    "limited or replaced."
                )

    return fork_program(workspace, parent, spec, run_io, around=talking)


def _has_turns(parent: RunView) -> bool:
    return bool(parent.run.session) or any(step.kind == "input" for step in parent.steps)


def _require_a_user(parent: RunView, spec: ForkSpec) -> None:
    """Refuse new turns for a run that cannot be given any."""
    run = parent.run
    if not (spec.say or spec.simulate_user):
        return
    if is_simulated(parent, spec):
        raise PlayheadError(
            "With no program, a fork of a trace ends with one reply, so it takes no later turns.",
            f"Name the program: playhead fork {run.id} ... agent.py",
        )
    reads_input = any(step.kind == "input" for step in parent.steps)
    if request_of(run.program) or (run.session and run.is_trusted and not reads_input):
        raise PlayheadError(
            f"Run {run.id} is one turn, and reads no other.",
            f"Fork its conversation: playhead fork {SESSION}{run.session or 'ID'} --at turn#N ...",
        )
