"""Replays a run before its trials are paid for, to learn what its program does today."""

from __future__ import annotations

from dataclasses import replace

from playhead.executor.dispatch import run_replay
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec
from playhead.executor.replay import Replayed
from playhead.experiments.decisions import decision_steps
from playhead.experiments.trial import TrialContext
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.runs import Printed, RunStatus
from playhead.model.steps import CALLS

_CONNECTIONS = ("net:", "db:", "get:")  # The permits that a program may need just to start.


class NotReproduced(PlayheadError):
    """A replay of the run does not come to its failure."""


def sampling_fork(context: TrialContext, run_io: RunIO) -> ForkSpec:
    """Return the job's fork, which names no step, with one if its trials would not ask a model.

    Such a fork goes live where the program first differs. If it does not differ before the last
    model call, the trials start at the first one, or at the first tool that is to be run again.
    """
    view, fork = context.parent, context.spec.fork
    replayed = _replay(context, run_io)
    call = replayed.verdict and replayed.verdict.call
    leaves_at = replayed.step or len(view.steps) + 1
    reruns = [s for s in view.steps[: leaves_at - 1] if s.kind in CALLS and s.name in fork.rerun]
    if reruns:
        return replace(fork, at=str(reruns[0].n))
    is_cut_off = view.run.status not in ("ok", "error")
    asks_anew = any(step.n >= leaves_at for step in view.model_steps)
    if asks_anew or is_cut_off or (call and call.kind == "model") or not view.model_steps:
        return fork
    return replace(fork, at=str(decision_steps(view)[0].n))


def require_reproduced(context: TrialContext, run_io: RunIO) -> None:
    """Raise NotReproduced unless a replay of the run fails the checks as the run did."""
    view, failed_at = context.parent, context.focus.step
    replayed = _replay(context, run_io, keeps_view=context.checks.may_read_files)
    verdict = None if replayed.only_in_output else replayed.verdict
    fork = context.spec.fork
    needs_permit = verdict and replayed.status == "blocked" and not verdict.refusal.recorded
    if needs_permit and fork.allow != _connections(fork):
        run_io.notify("the failure cannot be replayed without --allow, so it is not checked.")
        return
    if verdict and (verdict.call or replayed.step or replayed.status == "blocked"):
        came_to = (replayed.step or 0) - (replayed.status != "blocked")
        if failed_at is None or came_to < failed_at:
            raise NotReproduced(
                f"A replay of {view.run.id} does not come to the failure, so no trial was run.",
                replayed.report,
            )
    elif context.checks.would_pass(
        _as_replayed(view, replayed), context.archive.workspace, replayed.changed
    ):
        raise NotReproduced(
            f"A replay of {view.run.id} passes the check, so no trial was run.",
            "With the same replies, the program now ends differently. The cause is in the program "
            f"or its surroundings, and not in a reply: playhead replay {view.run.id}",
        )


def _as_replayed(view: RunView, replayed: Replayed) -> RunView:
    """Return the run with its recorded steps, and the replay's own output and ending."""
    run = replace(view.run, result=replayed.result or view.run.result)
    if run.exit_code is not None and replayed.exit_code not in (None, run.exit_code):
        status: RunStatus = "error" if replayed.exit_code else "ok"
        run = replace(run, exit_code=replayed.exit_code, status=status)
    # A tool that is not run prints nothing.
    inside = b"".join(each.data for each in view.recording.printed if each.scope)
    printed = (Printed(scope=None, data=inside + replayed.stdout.encode()),)
    return RunView(replace(view.recording, run=run, printed=printed))


def _replay(context: TrialContext, run_io: RunIO, *, keeps_view: bool = False) -> Replayed:
    fork, workspace = context.spec.fork, context.archive.workspace
    quiet = RunIO(cancel=run_io.cancel)
    return run_replay(
        workspace,
        context.parent,
        quiet,
        words=fork.program,
        allow=_connections(fork),
        keeps_view=keeps_view,
    )


def _connections(fork: ForkSpec) -> tuple[str, ...]:
    return tuple(permit for permit in fork.allow if permit.startswith(_CONNECTIONS))
