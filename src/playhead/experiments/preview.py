"""What an experiment will reuse, run and cost, worked out before anything is started."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from playhead.archive import prices
from playhead.archive.charges import Charge
from playhead.conversation.user import expected_cost
from playhead.executor import pauses, reports
from playhead.executor.launch import program_for
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.executor.simulation import is_simulated
from playhead.experiments.decisions import decision_steps
from playhead.experiments.documents import PreviewDocument, WriteDocument
from playhead.experiments.spec import CALLS_A_RUN, JobSpec, arms_of
from playhead.inspector.files import tracked
from playhead.inspector.view import RunView
from playhead.model.edits import Describe, ReplaceInput, ReplaceText, Restore, SetSystem
from playhead.model.messages import Usage
from playhead.model.steps import EXCHANGES, TOOLS, Step, value_of
from playhead.model.values import as_text, plain
from playhead.replay.plan import CalledWith, Plan, Returns
from playhead.replay.policy import SANDBOX, targets, writes
from playhead.replay.tape import is_effect
from playhead.workspace.settings import Settings, load_settings

ONE_AT_A_TIME = (
    "trials that may really write would share your files, so they run one at a time. With "
    "--allow sandbox, or a recording with --files DIR, they run side by side."
)
_TOKENS_A_BYTE = (0.25, 0.5)  # Of English prose, and of dense JSON.


def preview_job(view: RunView, spec: JobSpec, settings: Settings | None = None) -> PreviewDocument:
    """Return what a job would reuse, run and cost.

    The steps are those of the first arm. For blame, they are those of its dearest trial.

    With `settings`, the program is not looked for, as it may be on another machine.
    """
    settings = settings or settings_for(view, spec.fork)
    if spec.kind == "blame":
        first = decision_steps(view)[0]
        forks, runs = [replace(spec.fork, at=str(first.n))], spec.budget
    else:
        forks = list(arms_of(view, spec).values())
        runs = len(forks) * spec.trials
    plans = [(plan_fork(view, fork, settings), fork) for fork in forks]
    costs = [
        expected_cost(view, fork, settings, plan.anchor, _cost(view, plan, fork))
        for plan, fork in plans
    ]
    each = None if None in costs else sum(cost or 0 for cost in costs) / len(costs)
    plan, fork = plans[0]
    fates = [(step.n, _fate(plan, fork, step)) for step in view.steps if is_effect(step)]
    allowed = [] if fork.only_step else list(_writes(plan, settings))
    calls = CALLS_A_RUN * runs if spec.kind == "blame" else 0
    shared = bool(allowed) and runs > 1 and tracked(view.recording) is None
    return {
        "step": plan.anchor.n if plan.anchor else None,
        "reused": [n for n, fate in fates if fate == "reused"],
        "edited": [plan.anchor.n] if plan.anchor and plan.edit else [],
        "live": [n for n, fate in fates if fate == "live"],
        "reused_if_same": [n for n, fate in fates if fate == "reused_if_same"],
        "runs": runs,
        "cost_per_run_usd": each,
        "single_calls": calls,
        "cost_usd": None if each is None else each * (runs + calls / max(1, len(view.model_steps))),
        "writes": allowed,
        "cautions": [] if fork.only_step else [*reports.cautions(view), *[ONE_AT_A_TIME] * shared],
        "command": replace(spec, run=view.run.id).command(),
    }


def settings_for(view: RunView, fork: ForkSpec) -> Settings:
    """Return the settings of the program's directory, or of this one if the fork starts none."""
    no_program = fork.only_step or is_simulated(view, fork)
    return load_settings("." if no_program else program_for(view.run, fork.program).cwd)


def _fate(plan: Plan, fork: ForkSpec, step: Step) -> str | None:
    anchor = plan.anchor
    if pauses.is_of_a_later_turn(plan, step):
        return None
    is_later = anchor is not None and step.n > anchor.n
    if step.kind == "input" and is_later and (fork.say or fork.simulate_user):
        return None
    if step is anchor and plan.edit:
        return "live" if isinstance(plan.edit, CalledWith) else "edited"
    if anchor and step.id in plan.past and step.id not in plan.around_anchor:
        return "reused"
    if fork.only_step:
        return "live" if step is anchor else None
    tools = [outer for outer in plan.tape.tree.ancestors(step) if outer.kind in TOOLS]
    if tools := [tool for tool in tools if tool.id not in plan.tape.entered or tool is anchor]:
        # What is inside a tool goes the tool's way.
        outer = _fate(plan, fork, tools[0])
        if outer != "live":
            return None if outer == "edited" else outer
    is_run = (
        step.id in plan.around_anchor
        or step.id in plan.tape.entered
        or step.name in plan.policy.rerun
    )
    return "live" if is_run or step.kind == "model" else "reused_if_same"


def _cost(view: RunView, plan: Plan, fork: ForkSpec) -> float | None:
    """Return the cost of the recorded calls that go live, or None if a price is not known.

    It is at today's price of the model that will answer them, with what the edit adds to them.
    """
    total = 0.0
    for step in view.model_steps:
        answered = step.status == "ok" and step.origin not in ("edited", "stubbed")
        if answered and _fate(plan, fork, step) == "live":
            cost = view.cost_today(step, fork.model, fork.base_url)
            if cost is None:
                return None
            total += cost + _added_cost(view, plan, fork, step)
    return total


def _added_cost(view: RunView, plan: Plan, fork: ForkSpec, step: Step) -> float:
    """Return the cost of the tokens that a longer text in the edit adds to a recorded call."""
    added = sum(max(0, _size(new) - _size(old)) for old, new in _replaced(view, plan, step))
    if not added or step.kind not in EXCHANGES:
        return 0
    request = step.detail.request
    own = (view.usage(step).input_tokens or 0) / max(1, request.body.size)
    tokens = round(added * min(max(own, _TOKENS_A_BYTE[0]), _TOKENS_A_BYTE[1]))
    names = [fork.model] if fork.model else [view.reply(step).model or "", view.name(step)]
    charges = [Charge(Usage(input_tokens=tokens, output_tokens=0))]
    return (
        prices.cost_usd(list(filter(None, names)), charges, None, fork.base_url or request.url) or 0
    )


def _replaced(view: RunView, plan: Plan, step: Step) -> Iterator[tuple[str, str]]:
    """Yield each text of a model call that the fork's edits replace, and what replaces it."""
    if plan.anchor and isinstance(plan.edit, Returns):
        yield as_text(plain(value_of(plan.anchor))), plan.edit.text
    for rewrite in plan.rewrites:
        match rewrite.edit:
            case SetSystem(text):
                yield view.prompt(step).system, text
            case ReplaceInput(old, new) | ReplaceText(old, new):
                yield old, new
            case Restore(items):
                yield "", json.dumps(items)
            case Describe(_, text):
                yield "", text


def _size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode(errors="replace"))


def _writes(plan: Plan, settings: Settings) -> Iterator[WriteDocument]:
    named = [*(permit.target for permit in plan.policy.permits), *sorted(plan.policy.rerun)]
    if plan.anchor and isinstance(plan.edit, CalledWith):
        named.append(plan.anchor.name)
    steps = plan.tape.steps
    harmless = {step.name for step in steps if step.kind in TOOLS and not writes(step)}
    harmless |= {name for name, effect in settings.effects.items() if effect != "write"}
    harmless |= {name for name in named if name == SANDBOX or name.startswith("get:")}
    later = [s for s in steps if writes(s) and not (plan.anchor and s.id in plan.past)]
    for target in dict.fromkeys(name for name in named if name not in harmless):
        calls = sum(target in ("all", *targets(step)) for step in later)
        yield {"target": target, "recorded_calls": calls}
