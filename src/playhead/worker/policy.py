"""A worker's tool policy: the most that a job, or a person who answers it, can let run.

A recording's word on what a tool does is not taken. Only the program's own settings count.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from playhead.executor.permits import parse_policy
from playhead.executor.spec import ForkSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import Step
from playhead.workspace.settings import Settings


class Ceiling:
    def __init__(self, allow: Sequence[str], settings: Settings) -> None:
        self._allow, self._settings = allow, settings
        self._permits = {_parts(text) for text in allow}
        self._policy = parse_policy(allow)

    def require_settings(self) -> None:
        """What the program's settings allow holds in every fork, so it has to be within ours."""
        for text in self._settings.texts("allow"):
            if not self.covers(text):
                raise PlayheadError(
                    f"{self._settings.path} allows {text!r}, and the worker's policy does not.",
                    "Add it to `allow` in the worker's configuration, or take it out there.",
                )

    def require(self, view: RunView, fork: ForkSpec) -> None:
        for flag, text in _asked(view, fork):
            if not self.covers(text):
                raise PlayheadError(
                    f"{flag} {text} goes beyond this worker's policy. Nothing was run.",
                    f"It allows: {'; '.join(self._allow) or 'nothing that may write'}. "
                    "To answer a tool yourself: --stub TOOL=VALUE",
                )

    def covers(self, permit: str) -> bool:
        """One condition cannot be shown to lie within another, so it has to be the same one."""
        target, condition = _parts(permit)
        wider = {(name, each) for name in ("all", target) for each in ("", condition)}
        return self._is_harmless(target) or bool(wider & self._permits)

    def lets_run(self, call: Step) -> bool:
        return self._policy.may_run(call)

    def may_write(self, view: RunView, fork: ForkSpec) -> bool:
        """A tool that is only observed runs whatever is allowed."""
        permits = [*self._settings.texts("allow"), *(text for _, text in _asked(view, fork))]
        observed = [s.name for s in view.steps if s.kind == "tool" and not s.controlled]
        names = [*(_parts(text)[0] for text in permits), *observed]
        return bool(fork.program) and not all(map(self._is_harmless, names))

    def _is_harmless(self, tool: str) -> bool:
        return tool != "all" and self._settings.effects.get(tool, "write") != "write"


def _asked(view: RunView, fork: ForkSpec) -> Iterator[tuple[str, str]]:
    for text in fork.allow:
        yield "--allow", text
    for name in fork.rerun:
        yield "--rerun", _bare(name)
    if fork.args is not None and fork.at is not None:
        yield "--args for", _bare(view.step(fork.at).name)


def _bare(name: str) -> str:
    """A tool's name must not be read as a permit, with a condition that nothing would apply."""
    return name if _parts(name) == (name, "") else repr(name).replace(" ", "_")


def _parts(permit: str) -> tuple[str, str]:
    target, _, condition = permit.partition(" if ")
    return target.strip().removeprefix("tool:"), condition.strip()
