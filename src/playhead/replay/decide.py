"""Decides how each call of a replay or fork is answered: reused, substituted, live or refused."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, TOOLS, Step, asker_of, class_of, is_unskippable, retries_of
from playhead.model.values import plain
from playhead.replay import (
    imported,
    inference,
    outcomes,
    refusals,
    secure_values,
    state,
    unskippable,
)
from playhead.replay.compare import placeholder_asked, placeholder_in
from playhead.replay.plan import (
    Access,
    Call,
    CalledWith,
    Decision,
    Live,
    Plan,
    Raises,
    Refuse,
    Returns,
    Reuse,
    Says,
    Substitute,
)
from playhead.replay.policy import writes
from playhead.replay.progress import Progress
from playhead.replay.requests import ask_model
from playhead.replay.staleness import is_stale, sees_other_writes
from playhead.replay.tape import is_effect, kind_and_name, may_be_entered
from playhead.replay.writes import only_adds_files, places_written

if TYPE_CHECKING:
    from playhead.protocol import ObservedCall


_NO_SCOPE = "?"  # Inside a tool that the recording does not have.


def decide(plan: Plan, progress: Progress, call: Call) -> Decision:
    """Decide how to answer a call, without changing `progress`.

    A live call is refused if it would send a dummy credential or a redaction placeholder.
    """
    try:
        decision = _decide(plan, progress, call)
    except PlayheadError as error:
        return Refuse(verdict="misuse", reason=error.message, hint=error.hint)
    if isinstance(decision, Live) and sees_other_writes(plan, progress, call.step, decision):
        decision = replace(decision, stale=True)
    if isinstance(decision, Live) and decision.access == "sandbox":
        return decision  # It sends nothing, so a dummy key or a placeholder can do no harm.
    if isinstance(decision, Live) and not decision.elsewhere and call.keyless:
        return refusals.keyless(plan, call.step)
    if isinstance(decision, Live) and call.step.kind in (*CALLS, "http") and call.step.controlled:
        placeholder = placeholder_asked(call.step, decision.arguments)
        return refusals.redacted(call.step, placeholder) if placeholder else decision
    return decision


def _decide(plan: Plan, progress: Progress, call: Call) -> Decision:
    step = call.step
    if not is_effect(step):
        return _passing(plan, progress, step)
    if aside := unskippable.decide_aside(plan, progress, step):
        return aside
    if call.attempt:
        return _retry(plan, progress, call)
    tool = progress.tree.scope(step)
    scope = None
    if tool:
        scope = progress.matched[tool].id if tool in progress.matched else _NO_SCOPE
    if tool in progress.running and scope not in plan.around_anchor:
        return _inside_live_tool(plan, progress, call, scope)
    # After the fork point a model is always asked, so only a past step is worth looking for.
    unasked = (
        step.kind == "model"
        and (progress.forked_at or plan.carried is not None)
        and not _past_is_due(plan, progress, step, scope)
    )
    recorded, aliases = (None, None) if unasked else _match(plan, progress, step, scope)
    if unasked and (edited := _edited_reply(plan, progress, step, scope)):
        return replace(_reuse(plan, progress, call, edited), forks=True)
    decision = _with_match(plan, progress, call, scope, recorded)
    return replace(decision, aliases=aliases) if aliases else decision


def _edited_reply(plan: Plan, progress: Progress, step: Step, scope: str | None) -> Step | None:
    """Return the parent's model step that asked the same and whose reply was edited, if any."""
    if not plan.edited_replies:
        return None
    others = {s.id for s in plan.tape.steps} - {s.id for s in plan.edited_replies}
    return plan.tape.match(step, scope, others | progress.used, progress.bound)


def _match(
    plan: Plan, progress: Progress, step: Step, scope: str | None
) -> tuple[Step | None, dict[str, str] | None]:
    """Find the recorded step for a call, and the aliases of secure random values that it needed."""
    tape, used = plan.tape, progress.used
    if recorded := tape.match(step, scope, used, progress.bound):
        return recorded, None
    candidates = tape.unused(step, scope, used)
    for guess in secure_values.guesses(step, progress.secure_values, progress.aliases, candidates):
        if recorded := tape.match(
            secure_values.as_recorded(step, guess), scope, used, progress.bound
        ):
            return recorded, guess
    return None, None


def _with_match(
    plan: Plan, progress: Progress, call: Call, scope: str | None, recorded: Step | None
) -> Decision:
    """Decide a call, given the recorded step that it matches, if any."""
    step = call.step
    if recorded is None and _is_no_part_of_the_run(plan, progress, step):
        return Live(entered=True, access="sandbox")
    if recorded is None and step.kind in TOOLS:
        asker = progress.matched.get(asker_of(step) or "")
        if asker and asker.id not in plan.past:
            asker = None
        unused = plan.tape.unused(step, scope, progress.used)
        recorded = next((s for s in unused if imported.serves_same_request(s, step, asker)), None)
    if recorded is None and _is_beyond_any_trace(plan, step):
        return _after_fork(plan, progress, call, scope, None)
    if plan.anchor and not progress.anchored:
        is_anchor = recorded is plan.anchor if recorded else _is_anchors_turn(plan, progress, step)
        if is_anchor:
            return replace(_at_anchor(plan, progress, call, scope, recorded), forks=True)
    in_the_past = plan.anchor is not None or progress.forked_at is None
    if recorded and recorded.id in plan.past and in_the_past:
        if decision := _past(plan, progress, call, recorded):
            return decision
    elif recorded is None and not progress.forked_at and (plan.anchor or not plan.is_fork):
        return refusals.diverged(plan, progress, step, scope)
    return replace(_after_fork(plan, progress, call, scope, recorded), forks=True)


def _is_no_part_of_the_run(plan: Plan, progress: Progress, step: Step) -> bool:
    """Return whether a process was started by an import, or before the call that was recorded."""
    run = plan.tape.recording.run
    is_one_call = run.exit_code is None and run.status in ("ok", "error")
    is_early = is_one_call and not any(progress.seen.values())
    return step.kind == "process" and (is_early or bool(step.extra.get("on_import")))


def _is_beyond_any_trace(plan: Plan, step: Step) -> bool:
    """Return whether a fork of an imported trace makes a kind of call that traces omit.

    Tracers leave out a program's input, HTTP and state, so those are new calls in any fork.
    """
    anchor = plan.anchor
    if not (plan.is_fork and plan.tape.is_foreign) or (
        anchor and kind_and_name(anchor) == kind_and_name(step)
    ):
        return False
    return step.kind not in ("model", "tool")


def _past_is_due(plan: Plan, progress: Progress, step: Step, scope: str | None) -> bool:
    """Return whether the next unused step of this kind and name is the anchor or before it."""
    first = next(plan.tape.unused(step, scope, progress.used), None)
    return bool(plan.anchor and first and (first.id in plan.past or first is plan.anchor))


def _passing(plan: Plan, progress: Progress, step: Step) -> Decision:
    """Decide a span, a snapshot or an observed tool.

    It happens anyway, but it may be the anchor.
    """
    if not step.controlled and step.name in plan.policy.stubs:
        reason = f"--stub {step.name} was not applied: no function was found for it, and it ran."
        return Refuse(verdict="misuse", reason=reason)
    if not plan.anchor or progress.anchored or not _is_anchors_turn(plan, progress, step):
        return state.earlier_edit(plan, progress, step) or Live()
    if edited := state.edit_at_anchor(plan):
        return edited
    if isinstance(plan.edit, Returns):
        outcome = outcomes.returning(step, plan.edit.text, plan.anchor)
    elif isinstance(plan.edit, Raises):
        outcome = outcomes.raising(step, plan.edit.message, plan.anchor)
    else:
        return Live(recorded=plan.anchor, forks=True)
    return Substitute(recorded=plan.anchor, forks=True, outcome=outcome, origin="edited")


def _is_anchors_turn(plan: Plan, progress: Progress, step: Step) -> bool:
    """Return whether this step takes the anchor's place, by agent, kind, name and occurrence.

    This finds an anchor whose request has changed.
    """
    anchor, tree = plan.anchor, plan.tape.tree
    assert anchor
    if imported.is_foreign(anchor):  # Its spans are not the ones that the runtime makes.
        earlier_ones = (
            s for s in plan.tape.steps[: anchor.n - 1] if kind_and_name(s) == kind_and_name(anchor)
        )
        due = all(s.id in progress.used or tree.scope(s) for s in earlier_ones)
        return due and step.controlled and kind_and_name(step) == kind_and_name(anchor)
    role = (tree.agent(anchor), kind_and_name(anchor))
    if progress.role(step) != role or step.controlled != anchor.controlled:
        return False
    return progress.seen[role] >= len(plan.in_role(role, anchor.n - 1))


def _past(plan: Plan, progress: Progress, call: Call, recorded: Step) -> Decision | None:
    """Decide a call that matches a step before the fork point.

    Return None if that step has no result and the fork must go live.
    """
    step = call.step
    if entering := _enter_past(plan, step, recorded):
        return entering
    if recorded.id in plan.around_anchor:
        if is_unskippable(step):
            return Live(recorded=recorded, entered=True, access="sandbox")
        if access := _access(plan, progress, call):
            return Live(recorded=recorded, access=access)
        if inference.stays_inside(plan, progress, recorded):
            return Live(recorded=recorded, access="sandbox")
        return refusals.repeated(step, "has to run again, since the fork is inside it", recorded)
    if plan.anchor is None and step.name in plan.policy.rerun and step.kind in CALLS:
        return Live(recorded=recorded, access=_real(step))
    if _has_answer(recorded, 0):
        return _reuse(plan, progress, call, recorded)
    if plan.is_fork:
        return None
    if recorded.status == "blocked":
        return refusals.blocked(step, "was blocked in the recording too", recorded)
    return Refuse(
        verdict="ended", recorded=recorded, reason="The recording stops inside this step."
    )


def _has_answer(recorded: Step, attempt: int) -> bool:
    retries = len(retries_of(recorded))
    return attempt < retries or (attempt == retries and recorded.status in ("ok", "error"))


def _reuse(
    plan: Plan, progress: Progress, call: Call, recorded: Step, *, stale: bool = False
) -> Reuse | Live:
    # A sign-in's output was never stored. A run from elsewhere could call any process one.
    if recorded.extra.get("sign_in") and plan.is_fork and plan.tape.recording.run.is_trusted:
        return Live(recorded=recorded, access="read")
    outcome = outcomes.recorded_try(recorded, call.step, call.attempt)
    body = inference.skipping(plan, progress, call.step, recorded)
    return Reuse(recorded=recorded, outcome=outcome, stale=stale, body=body)


def _retry(plan: Plan, progress: Progress, call: Call) -> Decision:
    """Decide a call that an SDK is trying again, or that the program polls for."""
    recorded = progress.matched.get(call.step.id)
    reused = recorded is not None and recorded.id in plan.past
    if recorded and reused and _has_answer(recorded, call.attempt):
        return _reuse(plan, progress, call, recorded)
    if recorded and reused and not plan.is_fork:
        if recorded.status == "incomplete":
            return Refuse(
                verdict="ended", recorded=recorded, reason="The recording stops inside this step."
            )
        reason = "The program tries this call more often than it did. Nothing was sent."
        return Refuse(verdict="diverged", recorded=recorded, reason=reason)
    if call.is_poll:
        return Live(forks=True)
    return replace(ask_model(plan, progress, call, None if reused else recorded), forks=True)


def _at_anchor(
    plan: Plan, progress: Progress, call: Call, scope: str | None, recorded: Step | None
) -> Decision:
    """Decide the call at the fork point, applying the fork's edit."""
    step, anchor = call.step, plan.anchor
    match plan.edit:
        case Returns(text):
            outcome = outcomes.returning(step, text, anchor)
        case Raises(message):
            outcome = outcomes.raising(step, message, anchor)
        case Says(reply):
            outcome = outcomes.saying(step, reply)
        case CalledWith(arguments):
            # With `--allow sandbox`, it is let out only if something else allows that.
            access = _real(step)
            if plan.policy.may_run_inside(step):
                access = _access(plan, progress, call) or access
            return Live(recorded=anchor, arguments=arguments, origin="edited", access=access)
        case None if step.kind == "model":
            return ask_model(plan, progress, call, anchor)
        case _:
            return replace(_after_fork(plan, progress, call, scope, recorded), recorded=anchor)
    assert anchor
    keeps_files = not outcome.error and (step.kind == "process" or only_adds_files(anchor))
    seen = {"outside", "files"} if keeps_files else {"outside"}
    # By its class of today, which may have been given since the recording.
    lingers = tuple(sorted(seen & places_written(plan.tape, anchor))) if writes(step) else ()
    return Substitute(
        recorded=anchor, outcome=outcome, origin="edited", keeps_files=keeps_files, lingers=lingers
    )


def _inside_live_tool(plan: Plan, progress: Progress, call: Call, scope: str | None) -> Decision:
    """Decide a call that is made inside a tool that is really running."""
    step = call.step
    if step.kind == "model":
        return ask_model(plan, progress, call, None)
    if step.kind == "http" and progress.tree.scope(step) in progress.reaching:
        return Live()
    return _after_fork(
        plan, progress, call, scope, plan.tape.match(step, scope, progress.used, progress.bound)
    )


def _after_fork(
    plan: Plan, progress: Progress, call: Call, scope: str | None, recorded: Step | None
) -> Decision:
    """Decide a call after the fork point, where the recording may no longer apply."""
    step, policy = call.step, plan.policy
    if step.kind == "model":
        return ask_model(plan, progress, call, None)
    if step.kind == "http" and (written := progress.threads.fetched(step.detail.asked)):
        answered = replace(step, status="ok", detail=replace(step.detail, response=written))
        return Substitute(outcome=answered, origin="stubbed")
    if step.kind == "input":
        return _input(plan, progress, call, scope, recorded)
    if entering := _enter_after_fork(plan, progress, step, scope, recorded):
        return entering
    was_cut_off = recorded is not None and recorded.status == "incomplete"
    if recorded and not _has_answer(recorded, 0):
        recorded = None  # It was cut off or blocked: nobody knows what it would have given.
    if step.kind in CALLS and step.name in policy.rerun:
        return Live(recorded=recorded, access=_real(step))
    if recorded and (_is_edit(plan, recorded) or not is_stale(plan, progress, step, recorded)):
        return _reuse(plan, progress, call, recorded)
    if (stub := policy.stub_for(step)) is not None:
        like = recorded or next(
            (
                s
                for s in plan.tape.steps
                if kind_and_name(s) == kind_and_name(step) and s.status == "ok"
            ),
            None,
        )
        return Substitute(
            recorded=recorded, outcome=outcomes.returning(step, stub, like), origin="stubbed"
        )
    access = _access(plan, progress, call)
    # Inside the sandbox, a call that needed the network would only be blocked.
    went_out = recorded and not {"net", "steps"}.isdisjoint(plan.tape.reach_of(recorded) or ())
    if access and not (access == "sandbox" and went_out):
        return Live(recorded=recorded, access=access)
    if recorded:
        return _reuse(plan, progress, call, recorded, stale=True)
    if was_cut_off:
        return refusals.repeated(step, "was cut off in the recording, and may have written already")
    return refusals.new_call(plan, progress, step)


def _access(plan: Plan, progress: Progress, call: Call) -> Access | None:
    """Return the access that a call gets if it really runs, or None if it may not run."""
    step, policy = call.step, plan.policy
    if policy.may_run(step) or call.stays_inside:
        return _real(step)
    if step.kind in ("http", "process") and _in_allowed_tool(plan, progress, call):
        return _real(step)
    if policy.may_run_inside(step) or inference.is_harmless(plan, progress, step):
        return "sandbox"
    return None


def _real(step: Step) -> Access:
    is_read = step.kind in TOOLS and class_of(step) == "read"
    return "read" if is_read else "real"


def _in_allowed_tool(plan: Plan, progress: Progress, call: Call) -> bool:
    if tool := progress.tree.scope(call.step):
        return tool in progress.reaching
    return bool(call.during) and all(may_run_uncontrolled(plan, each) for each in call.during)


def may_run_uncontrolled(plan: Plan, asked: ObservedCall) -> bool:
    """Return whether a tool call that Playhead only observes may reach outside the sandbox."""
    if placeholder_in(asked["arguments"]):
        return False
    name = str(asked["name"])
    harmless = asked["tool_class"] in ("read", "retrieval")
    return (
        harmless
        or name in plan.policy.rerun
        or plan.policy.allows(name, arguments=asked["arguments"])
    )


def _input(
    plan: Plan, progress: Progress, call: Call, scope: str | None, recorded: Step | None
) -> Decision:
    """Answer a read of input with the next recorded one. It is stale if the prompt differs."""
    due = recorded or next(plan.tape.unused(call.step, scope, progress.used), None)
    if due is None or not _has_answer(due, 0):
        return Live(recorded=due)
    return _reuse(plan, progress, call, due, stale=recorded is None)


def _is_edit(plan: Plan, recorded: Step) -> bool:
    """Return whether the user gave this step's result, which no write can make out of date."""
    return plan.keeps_edits and recorded.origin == "edited" and recorded.detail.sent is None


# Steps that are entered: they run in the sandbox, and the tape answers the steps inside them.
#
# They are hand-offs, tools that run an agent, and processes that make steps or are kept open.


def _enter_past(plan: Plan, step: Step, recorded: Step) -> Live | None:
    """Decide to enter a step before the fork point. Return None if it is not to be entered."""
    if recorded.id not in plan.tape.entered or not may_be_entered(step):
        return None
    if step.name in plan.policy.rerun:
        return None
    return Live(recorded=recorded, entered=True, access="sandbox")


def _enter_after_fork(
    plan: Plan, progress: Progress, step: Step, scope: str | None, recorded: Step | None
) -> Live | None:
    """Decide to enter a step after the fork point. Return None if it is not to be entered."""
    tape, policy = plan.tape, plan.policy
    if not may_be_entered(step) or step.name in policy.rerun or step.name in policy.stubs:
        return None
    if not step.extra.get("entered"):
        like = [recorded] if recorded else (s for s in tape.steps if _is_like(s, step))
        if not any(each.id in tape.entered for each in like):
            return None
    # A model words its request anew each time, and the sub-agent may still make the same calls.
    later = (
        each
        for each in tape.unused(step, scope, progress.used)
        if plan.anchor is None or each.id not in plan.past
    )
    return Live(recorded=recorded or next(later, None), entered=True, access="sandbox")


def _is_like(recorded: Step, step: Step) -> bool:
    """Return whether two steps call the same tool, or run commands that start alike."""
    if step.kind != "process" or recorded.kind != "process":
        return recorded.name == step.name and recorded.kind == step.kind
    return _start_of(recorded) == _start_of(step)


def _start_of(process: Step) -> list[str]:
    command = plain(process.detail.asked).get("command") or []
    words = command.split() if isinstance(command, str) else command
    count = 3 if words[1:2] in (["-m"], ["-c"]) else 2
    return list(words[:count])
