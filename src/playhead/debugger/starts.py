"""One start of the program in a session: its plan, its run, and how it ended."""

from __future__ import annotations

from dataclasses import replace

from playhead.debugger.options import Options
from playhead.debugger.rewind import CallsMade, Route
from playhead.debugger.state import EndingDocument
from playhead.debugger.stepping import Stepping
from playhead.debugger.stops import Stops
from playhead.executor import reports
from playhead.executor.execute import Ending
from playhead.executor.fork import begin_fork
from playhead.executor.plan import ForkSpec, parse_policy, tape_of
from playhead.inspector.view import RunView
from playhead.model.edits import Rewrite
from playhead.model.runs import Program, Recording
from playhead.replay.plan import Plan
from playhead.workspace.location import Workspace
from playhead.workspace.settings import Settings


def begin(
    workspace: Workspace,
    program: Program,
    settings: Settings,
    route: Route,
    options: Options,
    stops: Stops,
    made: CallsMade,
) -> Stepping:
    is_first = options.is_live and not route.recording.run.id
    allow = ("all",) if is_first else (*settings.permits, *options.allow)
    plan = Plan(
        tape=tape_of(RunView(route.recording), settings),
        is_fork=True,
        inherited=route.recording.run.rewrites,
        rewrites=route.rewrites,
        policy=parse_policy(allow),
    )
    transcript = begin_fork(workspace, plan, ForkSpec(), program)
    transcript.note(parent_step=route.target and route.target.n, extra={"debugged": True})
    return Stepping(plan, transcript, route, stops, made, options)


def as_recording(start: Stepping) -> Recording:
    """The run so far, as a tape. The user's own rewrites travel in the route."""
    recording, source = start.so_far.view().recording, start.route.recording.run
    inherited = tuple(r for r in _counted_here(start, start.plan.inherited) if r.since)
    return replace(
        recording, run=replace(recording.run, imported=source.imported, rewrites=inherited)
    )


def own_rewrites(start: Stepping) -> tuple[Rewrite, ...]:
    """Each from a step of this run: where it was made, or else where the run went live."""
    live = start.progress.forked_at
    counted = _counted_here(start, start.plan.rewrites)
    return tuple(replace(r, since=r.since or (live.id if live else "")) for r in counted)


def _counted_here(start: Stepping, rewrites: tuple[Rewrite, ...]) -> list[Rewrite]:
    alike = start.counterparts | start.progress.matched
    ours = {recorded.id: step_id for step_id, recorded in alike.items()}
    ours |= {step_id: step_id for step_id in list(start.so_far.steps)}
    return [replace(r, since=ours.get(r.since, "")) for r in rewrites]


def save_changes(start: Stepping) -> None:
    rewrites = (*_counted_here(start, start.plan.inherited), *own_rewrites(start))
    start.note(edits=list(start.edits), rewrites=[r.to_json() for r in rewrites if r.since])


def finish(start: Stepping, ended: Ending, *, exit_is_known: bool = True) -> EndingDocument:
    ending: EndingDocument = {"outcome": "done", "exit_code": None, "report": None, "stderr": ""}
    fields = ended.run_fields()
    if start.is_left or ended.outcome == "cancelled":
        ending["outcome"] = "quit"
        fields |= {"status": "interrupted", "reason": None, "exit_code": None}
    elif ended.verdict:
        ending["outcome"] = ended.outcome
        ending["report"] = reports.report(f"run {start.run_id}", ended.verdict, None, None)
    else:
        ending["exit_code"], ending["stderr"] = ended.exit_code, ended.stderr
        if start.is_on_the_way and start.route.target:
            ending["report"] = f"the program ended before it came to step {start.route.target.n}."
    with start.lock:
        save_changes(start)
        start.note(**fields if exit_is_known else {**fields, "exit_code": None})
        start.transcript.close()
    return ending
