"""Builds refusals. Each message gives the place, the cause and the next step."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import replace
from typing import Any

from playhead.model.paths import format_path
from playhead.model.steps import CALLS, EXCHANGES, Step, is_unskippable, retries_of
from playhead.model.values import command_line, plain
from playhead.replay.compare import Difference
from playhead.replay.plan import Plan, Refuse
from playhead.replay.policy import targets
from playhead.replay.progress import Progress
from playhead.replay.tape import is_effect, kind_and_name
from playhead.replay.unskippable import may_be_left_out
from playhead.replay.volatile import CHANCE_NAME

NOT_RUN = " It was not run."
_MOST_SHOWN = 200
_INSIDE = "To run it where nothing gets out: --allow sandbox"
# A uuid or other long id, a time of day, or seconds since the epoch.
_CHANCE = re.compile(
    r"[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{16,}|(?:[0-9-]{10}[T ])?[0-9:]{8}\.[0-9]+|1[0-9]{9}[0-9.]*"
)
_NUMBER = re.compile(f"{_CHANCE.pattern}|[0-9]{{3,}}")
_TRACE_HINT = (
    "That is how the traced program differs from yours. Fork at that step to go on with yours, or "
    "leave a time or id out of the comparison with volatile_text in playhead.toml."
)


def describe(step: Step) -> str:
    """Return a short phrase that names a step in a message."""
    if step.kind in EXCHANGES:
        return "a model call" if step.kind == "model" else step.name
    if step.kind == "input":
        return "input()" if step.name == "input" else "a read of stdin"
    if step.kind == "process":
        line = command_line(step.detail.arguments)
        return f"`{line[:_MOST_SHOWN]}{'…' if line[_MOST_SHOWN:] else ''}`"
    return describe_call(step.name, plain(step.detail.arguments))


def describe_call(name: str, arguments: Any) -> str:
    """Format a tool call as `name(key=value, ...)`, shortening long arguments."""
    pairs = arguments.items() if isinstance(arguments, dict) else ()
    text = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in pairs)
    return f"{name}({text[:_MOST_SHOWN]}{'…' if text[_MOST_SHOWN:] else ''})"


def left_over(plan: Plan, progress: Progress) -> list[Step]:
    """Return the past effects that the program has not asked for, or not retried as often."""
    return [
        step
        for step in plan.tape.steps
        if step.id in plan.past
        and is_effect(step)
        and not step.extra.get("on_import")
        and plan.tape.tree.scope(step) is None
        and progress.tries[step.id] <= len(retries_of(step))
        and not may_be_left_out(plan.tape, step)
    ]


def diverged(plan: Plan, progress: Progress, call: Step, scope: str | None) -> Refuse:
    """Refuse a call that matches nothing recorded, and say what the recording has instead."""
    kept = "Nothing was sent." if call.kind in EXCHANGES else "It was not run."
    if nearest := plan.tape.nearest(call, scope, progress.used, progress.bound):
        recorded, difference = nearest
        what = (
            "The request differs"
            if call.kind in EXCHANGES
            else f"{call.name} is called differently"
        )
        reason = f"{what}{difference.describe()}\n  {kept}"
        return Refuse(
            verdict="diverged",
            recorded=recorded,
            reason=reason,
            hint=_TRACE_HINT if plan.tape.is_foreign else None,
        )
    observed = [
        s for s in plan.tape.steps if not s.controlled and kind_and_name(s) == kind_and_name(call)
    ]
    if observed:
        reason = f"{call.name} was only observed in the recording, so its value is not known."
        hint = "It is controlled now: record the run again."
        return Refuse(verdict="diverged", recorded=observed[0], reason=reason, hint=hint)
    due = next(iter(left_over(plan, progress)), None)
    instead = f"has {describe(due)} next" if due else "has no more calls"
    reason = f"The program makes {_a_call(call)}, but the recording {instead}.\n  {kept}"
    return Refuse(verdict="diverged", recorded=due, reason=reason)


def _a_call(call: Step) -> str:
    return describe(call) if call.kind == "model" else f"the call {describe(call)}"


def blocked(call: Step, why: str, recorded: Step | None = None) -> Refuse:
    """Refuse a call that may write, and say how to let it run."""
    target = shlex.quote(targets(call)[0])
    hint = f"To run it: --allow {target}. To answer it yourself: --stub {target}=VALUE."
    if call.kind in CALLS:
        hint = f"{_INSIDE}\n  {hint.replace('To run it', 'To really run it')}"
    if call.kind == "tool" and call.detail.tool_class != "write" and not is_unskippable(call):
        hint += (
            f'\n  If it only reads, say so in playhead.toml, under [tools]: {call.name} = "read"'
        )
    return _blocked(call, why, hint, recorded)


def repeated(call: Step, why: str, recorded: Step | None = None) -> Refuse:
    """Refuse a call that would repeat a recorded write. The hint does not suggest allowing it."""
    hint = f"To answer it yourself: --stub {shlex.quote(targets(call)[0])}=VALUE."
    if recorded:
        hint = f"To change its outcome, fork at its own step: --at {recorded.n}"
    if call.kind in CALLS:
        hint = f"{_INSIDE}\n  {hint}"
    return replace(_blocked(call, why, hint, recorded), repeats=True)


def made_before(call: Step, why: str) -> Refuse:
    """Refuse a write that another run has made, and whose outcome cannot be reused."""
    target = shlex.quote(targets(call)[0])
    hint = f"To answer it yourself: --stub {target}=VALUE. To make it again: --rerun {target}"
    if call.kind in EXCHANGES:
        hint += f" --allow {target}"
    return replace(_blocked(call, why, hint, None), repeats=True)


def new_call(plan: Plan, progress: Progress, call: Step) -> Refuse:
    """Refuse a call that is not on the tape, and show how it differs from the nearest that is."""
    why = "is a new call that may write"
    nearest = plan.tape.most_like(call)
    if nearest is None:
        return blocked(call, why)
    step, differences = nearest
    if not differences:
        return repeated(call, f"would do again what step {step.n} did")
    first = differences[0]
    shown = f"\n  It differs from step {step.n}{first.describe()}"
    # Before anything was edited or asked anew, another number can only have come by chance.
    chance = _NUMBER if progress.forked_at is None and plan.anchor is None else _CHANCE
    if not all(_is_chance(each, chance) for each in differences):
        refusal = blocked(call, why)
        return replace(refusal, reason=refusal.reason + shown)
    refusal = repeated(call, f"is step {step.n} again, but for an id or a time")
    path = first.path[1:] if first.path[:1] == ("body",) else first.path
    is_whole = all(_NUMBER.fullmatch(str(each)) for each in (first.recorded, first.now))
    is_whole = is_whole or _names_chance(first)
    if is_whole and first.path[0] not in ("query", "path"):
        setting = f"volatile = [{json.dumps(format_path(path))}]"
    elif _is_chance(first, _CHANCE):
        setting = f"volatile_text = ['{_CHANCE.pattern}']"
    else:
        setting = "volatile_text = ['PATTERN']"
    hint = f"To have it match that step, add to playhead.toml: {setting}\n  {refusal.hint}"
    return replace(refusal, reason=refusal.reason + shown, hint=hint)


def _is_chance(difference: Difference, chance: re.Pattern[str]) -> bool:
    texts = {chance.sub("#", str(each)) for each in (difference.recorded, difference.now)}
    return len(texts) == 1 or _names_chance(difference)


def _names_chance(difference: Difference) -> bool:
    return CHANCE_NAME.search(str(difference.path[-1:])) is not None


def _blocked(call: Step, why: str, hint: str, recorded: Step | None) -> Refuse:
    return Refuse(
        verdict="blocked",
        reason=f"{describe(call)} {why}.{NOT_RUN}",
        hint=hint,
        target=targets(call)[0],
        recorded=recorded,
        forks=True,
    )


def setting_for(function: str | None, effect: str, purpose: str) -> str:
    """Return a hint with the `playhead.toml` line that records a function as a tool."""
    first = "" if function else "put it in a function, "
    return (
        f"{purpose}, {first}add this under [tools] in playhead.toml and record again: "
        f'"{function or "module:function"}" = "{effect}"'
    )


def redacted(call: Step, placeholder: str) -> Refuse:
    """Refuse a live call that holds a redaction placeholder in place of a real value."""
    target = shlex.quote(targets(call)[0])
    return Refuse(
        verdict="blocked",
        reason=f"{describe(call)} holds {placeholder} in place of a real value. It was not run.",
        hint=f"To answer it yourself: --stub {target}=VALUE. "
        "To give the real value, fork at the step that it comes from and edit that.",
        forks=True,
    )


def keyless(plan: Plan, step: Step) -> Refuse:
    """Refuse a live call whose credential is not set."""
    names = plan.tape.recording.run.environment.get("credentials") or ["the provider's key"]
    granted = ""
    if step.kind == "http":
        stub = shlex.quote(f"{targets(step)[0]}=VALUE")
        granted = f"\n  If a recorded response gave it, as a cookie, answer with --stub {stub}"
    return Refuse(
        verdict="misuse",
        reason="This call would be live, but it needs a credential that was never stored.",
        hint=f"Set it as you did for the recording ({', '.join(names)}). "
        "If it was on the command line, name the program and its arguments again. If a variable "
        f"is no secret, list it under `public` in [redact] and record again.{granted}",
    )
