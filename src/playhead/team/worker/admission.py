"""Makes a job from elsewhere into one for this machine, or refuses it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from playhead.executor.plan import ForkSpec
from playhead.experiments.spec import JobSpec, arms_of
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.http import Response
from playhead.model.steps import EXCHANGES, TOOLS, Step
from playhead.service.rights import require_portable
from playhead.team.worker.config import Configuration, Limits, WorkerProgram
from playhead.team.worker.policy import WorkerPolicy
from playhead.workspace.settings import Settings

Notify = Callable[[str], object]


@dataclass(frozen=True, slots=True)
class Fitted:
    spec: JobSpec
    worker_policy: WorkerPolicy
    may_write: bool


def fit(
    view: RunView,
    spec: JobSpec,
    configuration: Configuration,
    program: WorkerProgram,
    settings: Settings,
    notify: Notify,
) -> Fitted:
    require_portable(spec)
    if view.run.is_trusted:
        raise PlayheadError(f"Run {view.run.id} is not marked as one from another machine.")
    refuse_redirects(view, settings)
    if view.run.program and not (program.command or spec.fork.only_step):
        raise PlayheadError(
            f"The worker {configuration.name} has no command for the run {view.run.name!r}.",
            "It can send one model call again: --only-step",
        )
    command = () if spec.fork.only_step else program.command
    spec = replace(spec, fork=replace(spec.fork, program=command))
    forks = list(arms_of(view, spec).values()) if spec.kind == "fork" else [spec.fork]
    worker_policy = WorkerPolicy(program.allow, settings)
    worker_policy.require_settings()
    for fork in forks:
        worker_policy.require(view, fork)
    spec = replace(spec, fork=_addressed(spec.fork, forks, configuration))
    spec = _bounded(spec, len(forks), configuration.limits, notify)
    return Fitted(spec, worker_policy, any(worker_policy.may_write(view, fork) for fork in forks))


def _addressed(fork: ForkSpec, arms: list[ForkSpec], configuration: Configuration) -> ForkSpec:
    first, *others = [configuration.models.get(arm.model, {}) for arm in arms if arm.model] or [{}]
    if any(each != first for each in others):
        raise PlayheadError(
            "These models are at different addresses, so one job cannot sweep them.",
            "Submit a job for each.",
        )
    return replace(
        fork,
        base_url=first.get("base_url"),
        key_env=first.get("key_env"),
        dialect=first.get("dialect", fork.dialect),
    )


def _bounded(spec: JobSpec, arms: int, limits: Limits, notify: Notify) -> JobSpec:
    if spec.kind == "fork" and arms * spec.trials > limits.trials:
        raise PlayheadError(
            f"That is {arms * spec.trials:,} trials, and this worker's limit is {limits.trials:,}.",
            "Lower -n, or raise `trials` under [limits] in the worker's configuration.",
        )
    if spec.kind == "blame" and spec.budget > limits.trials:
        notify(f"--budget is lowered to {limits.trials}, which is this worker's limit.")
        spec = replace(spec, budget=limits.trials)
    if limits.cost_usd and (spec.max_cost is None or spec.max_cost > limits.cost_usd):
        notify(f"This worker's limit holds, as --max-cost {limits.cost_usd:g} would.")
        spec = replace(spec, max_cost=limits.cost_usd)
    return replace(spec, parallel=min(spec.parallel, limits.parallel))


def refuse_redirects(view: RunView, settings: Settings) -> None:
    """A client follows a recorded redirect, and takes along a key in a header such as x-api-key."""
    for step in view.steps:
        if step.kind not in EXCHANGES:
            continue
        responses = [step.detail.response, *(each.response for each in step.detail.retries)]
        if any(map(_leads_away, responses)) and not _is_never_served(view, step, settings):
            raise PlayheadError(
                f"Step {step.n} of {view.run.id} was answered with a redirect to another address, "
                "where the program could take this worker's keys. Nothing was run.",
                "Pull the run, and fork it on your own machine.",
            )


def _is_never_served(view: RunView, step: Step, settings: Settings) -> bool:
    """Say whether this is an HTTP call that is skipped with its tool's body, or live with it."""
    tool = next((outer for outer in view.ancestors(step) if outer.kind in TOOLS), None)
    if step.kind != "http" or tool is None or not tool.controlled:
        return False
    inner = [each for each in view.steps if view.tree.is_inside(each, tool)]
    declared = settings.effects.get(tool.name)
    reach = [word for each in (tool, *inner) for word in each.extra.get("reach", ())]
    # As `replay/inference.py` has it: the body runs again, and the tape answers its steps.
    is_repeated = declared is None and "memory" in reach and "net" not in reach
    is_entered = tool.extra.get("entered") or any(s.kind in ("model", "agent") for s in inner)
    return not (is_repeated or is_entered or declared == "local")


def _leads_away(response: Response | None) -> bool:
    """A call matches whatever host it was recorded with, so only a path is known to stay."""
    if response is None or not 300 <= response.status < 400:
        return False
    places = [value for name, value in response.headers if name.lower() == "location"]
    return not all(re.match(r"/(\w|$)", place) for place in places)
