"""A worker's tool policy: the most that a job, or a person who answers it, can let run.

A recording's word on what a tool does is not taken. Only the program's own settings count.

`http:HOST` covers `get:HOST`. `--args` on a process needs `all`, and a sign-in needs its program's
name. Where workers differ, a job waits for one whose policy allows it.
"""

from __future__ import annotations

from collections.abc import Sequence

from playhead.executor.plan import ForkSpec, parse_policy
from playhead.experiments.permits import (
    asked_by,
    is_covered,
    is_for_files,
    permit_for,
    refuse_real_files,
)
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import Step
from playhead.replay.policy import SANDBOX
from playhead.workspace.settings import Settings


class WorkerPolicy:
    """The most that a worker permits: its `allow` list, and tools that settings call harmless."""

    def __init__(self, allow: Sequence[str], settings: Settings) -> None:
        self._allow, self._settings = allow, settings
        effects = settings.effects.items()
        harmless = [name for name, effect in effects if effect != "write" and name != "all"]
        self._harmless = list(map(permit_for, harmless))
        self.permits = [*allow, *self._harmless]
        self._policy = parse_policy(allow)

    def require_settings(self) -> None:
        """Raise if the program's settings, which hold in every fork, allow more than the worker."""
        for text in self._settings.texts("allow"):
            if not self.covers(text):
                raise PlayheadError(
                    f"{self._settings.path} allows {text!r}, and the worker's policy does not.",
                    "Add it to `allow` in the worker's configuration, or take it out there.",
                )

    def require(self, view: RunView, fork: ForkSpec) -> None:
        """Raise if a fork asks for anything that the worker does not allow."""
        refuse_real_files(fork)
        for flag, text in (*asked_by(view, fork), *_sign_ins(view, fork)):
            if not self.covers(text):
                raise PlayheadError(
                    f"{flag} {text} goes beyond this worker's policy. Nothing was run.",
                    f"It allows: {'; '.join(self._allow) or 'nothing that may write'}. "
                    "To answer a tool yourself: --stub TOOL=VALUE",
                )

    def covers(self, permit: str) -> bool:
        """Return whether an `--allow` argument is within the worker's policy."""
        return is_covered(permit, self.permits)

    def lets_run(self, call: Step) -> bool:
        """Return whether a person may let this blocked call really run."""
        return self._policy.may_run(call) and not is_for_files(call.name)

    def may_write(self, view: RunView, fork: ForkSpec) -> bool:
        """Return whether a fork could really write something.

        A tool that is only observed counts, since it runs whatever is allowed.
        """
        permits = [*self._settings.texts("allow"), *(text for _, text in asked_by(view, fork))]
        permits += [permit_for(s.name) for s in view.steps if s.kind == "tool" and not s.controlled]
        harmless = [*self._harmless, SANDBOX]
        return bool(fork.program) and not all(is_covered(each, harmless) for each in permits)


def _sign_ins(view: RunView, fork: ForkSpec) -> list[tuple[str, str]]:
    """List the steps that a fork runs with the network, because the recording says they sign in."""
    steps = [step for step in view.steps if step.extra.get("sign_in") and not fork.only_step]
    return [(f"Step {step.n}, a sign-in with", permit_for(step.name)) for step in steps]
