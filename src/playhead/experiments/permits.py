"""What a job asks to have really run, and whether a list of permits covers that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from playhead.executor.plan import ForkSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.replay.policy import SANDBOX


def asked_by(view: RunView, fork: ForkSpec) -> Iterator[tuple[str, str]]:
    """Yield each flag that lets something run, with the permit that it amounts to."""
    for text in fork.allow:
        yield "--allow", text
    for name in fork.rerun:
        yield "--rerun", permit_for(name)
    if fork.args is not None and fork.at is not None:
        step = view.step(fork.at)
        if step.kind == "process":  # Its new command may start any program.
            yield "--args for a process, like --allow", "all"
        else:
            yield "--args for", permit_for(step.name)


def is_for_files(permit: str) -> bool:
    """Return whether the permit is `files:PATH`."""
    return _parts(permit)[0].startswith("files:")


def refuse_real_files(fork: ForkSpec) -> None:
    """Refuse `files:PATH`, for a job from anyone but the owner of this machine's files."""
    for permit in filter(is_for_files, fork.allow):
        raise PlayheadError(
            f"A job cannot make another machine's files real: --allow {permit}",
            "Leave it out. What a fork writes stays in its private view.",
        )


def is_covered(permit: str, by: Iterable[str]) -> bool:
    """Return whether one of the permits in `by` allows all that this one does.

    One condition cannot be shown to lie within another, so it has to be the same one.
    """
    target, condition = _parts(permit)
    if is_for_files(permit):
        return permit in by
    wider = ["all", target]
    if target.startswith("get:"):
        wider.append(f"http:{target.removeprefix('get:')}")
    return any(name in wider and each in ("", condition) for name, each in map(_parts, by))


def permit_for(name: str) -> str:
    """Return the permit that allows just the tool of this name.

    A tool's name must not be read as a permit, with a condition that nothing would apply.
    """
    if name == SANDBOX:
        return f"tool:{name}"
    return name if _parts(name) == (name, "") else repr(name).replace(" ", "_")


def _parts(permit: str) -> tuple[str, str]:
    target, _, condition = permit.partition(" if ")
    target = target.strip()
    if target != f"tool:{SANDBOX}":  # As `parse_policy` reads it.
        target = target.removeprefix("tool:").removeprefix("process:")
    return target, condition.strip()
