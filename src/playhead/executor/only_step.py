"""`fork --only-step`: sends one model call again, with its edits. It needs no program."""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace

from playhead.executor import model_client
from playhead.executor.fork import Forked, begin_fork
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.steps import EXCHANGES, Exchange, Step, Tree
from playhead.replay.adaptation import adaptations
from playhead.replay.adaptation.history import LEFT_OUT_THINKING
from playhead.replay.plan import Call, Live, Plan, Refuse
from playhead.replay.policy import Permit, Policy
from playhead.replay.progress import Progress
from playhead.replay.requests import ask_model
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings


def fork_one_step(workspace: Workspace, parent: RunView, spec: ForkSpec, run_io: RunIO) -> Forked:
    """Send the model call at `spec.at` again, and store the past and its reply as a new run."""
    plan = plan_fork(parent, spec, load_settings())
    anchor = plan.anchor
    if spec.at is None or anchor is None or anchor.kind != "model" or plan.edit:
        raise PlayheadError(
            "--only-step sends one model call again, and so cannot answer it or run a tool.",
            f"Name that call, as in: playhead fork {parent.run.id} --at model#1 --only-step",
        )
    assert anchor.kind in EXCHANGES
    past = list(parent.steps[: anchor.n - 1])
    asked, sent, headers = addressed_call(parent, plan)
    started = time.time()
    response = model_client.send_with_retries(asked, sent, headers)
    step = replace(
        anchor,
        detail=Exchange(asked=asked, sent=sent, response=response),
        status="ok" if response.status < 400 else "error",
        error=None,
        origin="live",
        started_at=started,
        ended_at=time.time(),
    )
    with contextlib.closing(begin_fork(workspace, plan, spec, None)) as transcript:
        transcript.copy(past, {}, started)
        transcript.add(step)
        begun = [r for r in plan.inherited if r.since not in plan.turns_before]
        rewrites = [rewrite.to_json() for rewrite in (*begun, *plan.rewrites)]
        transcript.note(
            status=step.status, started_at=started, ended_at=step.ended_at, rewrites=rewrites
        )
    if sent.adapted:
        run_io.notify(adaptations(sent))
    return Forked(run_id=transcript.run_id)


def addressed_call(parent: RunView, plan: Plan) -> tuple[Request, Request, dict[str, str]]:
    """Return the model call at a plan's anchor: as asked, as it is to be sent, and its headers."""
    anchor = plan.anchor
    assert anchor and anchor.kind in EXCHANGES
    progress = _progress_at(list(parent.steps[: anchor.n - 1]))
    live = ask_model(plan, progress, Call(step=anchor), anchor)
    if isinstance(live, Refuse):
        raise PlayheadError(live.reason, live.hint)
    asked, is_trusted = anchor.detail.asked, parent.run.is_trusted
    request = live.request or asked
    return asked, *model_client.with_address(request, live.elsewhere, is_trusted=is_trusted)


def loses_thinking(parent: RunView, spec: ForkSpec) -> bool:
    """Return whether a fork's edit makes its first live call leave out earlier thinking."""
    plan = plan_fork(parent, spec, load_settings())
    first = next((s for s in parent.model_steps if plan.anchor and s.n >= plan.anchor.n), None)
    if first is None:
        return False
    progress = _progress_at(list(parent.steps[: first.n - 1]))
    open_plan = replace(plan, policy=Policy(permits=(Permit("all"),)))
    live = ask_model(open_plan, progress, Call(step=first), first)
    return isinstance(live, Live) and bool(
        live.request and LEFT_OUT_THINKING in live.request.adapted
    )


def _progress_at(past: list[Step]) -> Progress:
    progress = Progress()
    progress.tree = Tree(past)
    for step in past:
        progress.used.add(step.id)
        if step.kind in EXCHANGES and step.detail.response:
            progress.threads.note(step.detail.asked, step.detail.response)
            progress.thoughts.note(step.detail.request, step.detail.response, is_past=True)
    return progress
