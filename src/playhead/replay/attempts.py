"""Judges an attempt to reach outside the sandbox that is no step, such as a connection."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from playhead.model.values import plain
from playhead.replay.decide import may_run_uncontrolled
from playhead.replay.plan import Access, Plan, Refuse
from playhead.replay.progress import Progress
from playhead.replay.refusals import setting_for
from playhead.workspace.paths import is_under

if TYPE_CHECKING:
    from playhead.protocol import ObservedCall


@dataclass(frozen=True, slots=True, kw_only=True)
class EscapeAttempt:
    """Something that the program tries outside the sandbox and that is not a recorded step."""

    # `act`: a signal, or a write to a pipe or device. `process` and `native` are code that this
    # level cannot follow. `statement` is a write to a database, which `host` then names.
    kind: Literal["connect", "act", "write", "process", "native", "statement"]
    action: str  # As in "connect to mail.example.com:25".
    why: str = ""
    host: str | None = None
    port: int | None = None
    path: str | None = None
    tool: str | None = None  # The tool or process that it is part of, if that is known.
    during: tuple[ObservedCall, ...] = ()  # Observed tool calls that may be running.
    is_loose: bool = False  # It comes from a process or native code that may work for any call.
    is_in_child: bool = False
    is_tunnel: bool = False  # A program asks the proxy for it.
    source: str | None = None
    function: str | None = None  # The user's, as the settings would name it.

    @property
    def target(self) -> str | None:
        """The argument of `--allow` that would permit only this attempt, if there is one."""
        if self.path and self.kind in ("write", "process", "native", "act"):
            return f"files:{self.path}"
        if not self.host:
            return None
        prefix = "db" if self.kind == "statement" else "net"
        return f"{prefix}:{self.host}"


def is_allowed(plan: Plan, progress: Progress, attempt: EscapeAttempt) -> bool:
    """Return whether the policy, or a running call's rights, let the attempt through."""
    access = _access(plan, progress, attempt)
    match attempt.kind:
        case "write":
            return False  # An allowed call's changes are made in the view, and applied afterwards.
        case "process" | "native":  # Its files would be real, so they have to be meant to be.
            return bool(access) and is_under(attempt.path or "", plan.policy.real_paths)
        case "act":
            return "real" in access
    with_port = f"{attempt.target}:{attempt.port}"
    return bool(access) or plan.policy.allows(attempt.target or "", with_port)


def _access(plan: Plan, progress: Progress, attempt: EscapeAttempt) -> set[Access]:
    """Return the access levels of the running calls that this attempt may belong to."""
    calls = progress.reaching
    served = _may_be_served(plan, progress) if attempt.is_loose else [attempt.tool]
    access = {calls[each] for each in calls if each in served}
    observed = () if attempt.tool else attempt.during
    if plan.policy.allows() or (observed and all(may_run_uncontrolled(plan, o) for o in observed)):
        access.add("real")
    return access


def _may_be_served(plan: Plan, progress: Progress) -> list[str]:
    """Return the running calls whose rights a shell, a server or native code may borrow.

    Return none while a confined call is running, since the code may be working for that call.
    """
    if progress.confined(plan):
        return []
    reach, steps = plan.tape.reach_by_name, progress.tree.by_id
    # Nobody has allowed a `read` tool. One that makes its own connections needs no other's.
    return [
        each
        for each, access in progress.reaching.items()
        if access == "real" or {"net", "steps"}.isdisjoint(reach.get(steps[each].name) or ())
    ]


def refusal(
    plan: Plan, progress: Progress, attempt: EscapeAttempt, raise_level: str | None
) -> Refuse:
    """Build the refusal for a stopped attempt, with hints on how to go on.

    `raise_level` is the command that enables the highest sandbox level, if a lower one is in use.
    """
    tool = progress.tree.by_id.get(attempt.tool or "")
    suspects = [each for each in attempt.during if not may_run_uncontrolled(plan, each)]
    why, target = attempt.why, attempt.target
    if attempt.kind in ("process", "native"):
        why = "which the sandbox cannot follow at the level in-process"
    elif attempt.kind == "write" and not why:
        why = "past Python's file functions, which this level of the sandbox cannot keep private"
    elif tool:
        why, target = f"inside {tool.name}, which may run only in the sandbox", tool.name
    elif suspects:
        target = suspects[0]["name"]
        why = f"while it may be serving {target}, a tool that Playhead does not control"
    elif attempt.kind == "connect":
        why = why or "and that connection is not on the tape"
    hints = []
    if attempt.kind in ("write", "process", "native") and raise_level:
        hints.append(f"To have a level that keeps this private: {raise_level}")
    # Code that cannot be followed has the network too, so real files alone would not let it run.
    needs_more = attempt.kind in ("process", "native") and not _access(plan, progress, attempt)
    if not _would_repeat(plan, progress, attempt, suspects):
        if target and not needs_more:
            real = ", on your real files" if target.startswith("files:") else ""
            hints.append(f"To let it{real}: --allow {shlex.quote(target)}")
    elif tool and tool.kind == "tool":
        line = f'{tool.name} = "write"'
        hints.append(f"To have it skipped, add under [tools] in playhead.toml: {line}")
    elif not tool and attempt.kind != "write":
        hints.append(setting_for(attempt.function, "write", "To have it skipped"))
    reason = f"The program tried to {', '.join(filter(None, (attempt.action, why)))}"
    ending = "\n  It was not sent." if attempt.kind == "statement" else ". It was stopped."
    return Refuse(verdict="blocked", reason=reason + ending, hint="\n  ".join(hints), target=target)


def _would_repeat(
    plan: Plan, progress: Progress, attempt: EscapeAttempt, suspects: list[ObservedCall]
) -> bool:
    """Return whether the recorded run may have done the same, which allowing it would repeat."""
    recording = plan.tape.recording
    if not plan.is_fork or (progress.forked_at is None and recording.steps):
        return True
    if attempt.tool:
        return attempt.tool in progress.matched
    if attempt.is_loose and not progress.in_progress.isdisjoint(progress.matched):
        return True
    if suspects:
        observed = [(s.name, plain(s.detail.asked)) for s in recording.steps if not s.controlled]
        return any((each["name"], each["arguments"]) in observed for each in suspects)
    if attempt.kind == "connect" and (attempt.is_loose or attempt.action.startswith("send to")):
        return True  # The recording would not show if it had.
    noted = (attempt.target, f"port {attempt.port}")
    return any(f"reached {each}" in recording.run.extra for each in noted)
