"""What a job asks to have really run, and whether a list of permits covers that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from playhead.executor.spec import ForkSpec
from playhead.inspector.view import RunView


def asked_by(view: RunView, fork: ForkSpec) -> Iterator[tuple[str, str]]:
    """Each flag that lets something run, with the permit that it amounts to."""
    for text in fork.allow:
        yield "--allow", text
    for name in fork.rerun:
        yield "--rerun", _bare(name)
    if fork.args is not None and fork.at is not None:
        yield "--args for", _bare(view.step(fork.at).name)


def is_covered(permit: str, by: Iterable[str]) -> bool:
    """One condition cannot be shown to lie within another, so it has to be the same one."""
    target, condition = _parts(permit)
    return any(
        name in ("all", target) and each in ("", condition) for name, each in map(_parts, by)
    )


def _bare(name: str) -> str:
    """A tool's name must not be read as a permit, with a condition that nothing would apply."""
    return name if _parts(name) == (name, "") else repr(name).replace(" ", "_")


def _parts(permit: str) -> tuple[str, str]:
    target, _, condition = permit.partition(" if ")
    return target.strip().removeprefix("tool:"), condition.strip()
