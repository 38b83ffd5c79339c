"""How cases are to be run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from playhead.executor.plan import ForkSpec
from playhead.experiments.spec import MOST_PARALLEL
from playhead.model.errors import PlayheadError

Mode = Literal["offline", "live", "live-diverged"]


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseOptions:
    mode: Mode = "offline"
    trials: int = 1
    pass_rate: float | None = None  # In place of each case's own.
    accept: bool = False
    rerun: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    stub: tuple[str, ...] = ()
    user: ForkSpec = field(default_factory=ForkSpec)  # Only its flags about the user's turns.
    judge: str | None = None
    max_cost: float | None = None  # For all the cases together.
    parallel: int = MOST_PARALLEL

    def __post_init__(self) -> None:
        if self.mode == "offline" and self.trials > 1:
            raise PlayheadError(
                "-n is for live runs, and a replay makes none.",
                "Add --live, or --live-diverged to pay only for the cases that have changed.",
            )
        if self.mode == "offline" and (flags := self.user.flags()):
            raise PlayheadError(
                f"{flags[0].split()[0]} is for live runs, and a replay has the recorded turns.",
                "Add --live or --live-diverged.",
            )
        require_pass_rate(self.pass_rate)


def require_pass_rate(rate: float | None) -> None:
    """Raise PlayheadError if a pass rate is out of range."""
    if rate is not None and not 0 < rate <= 1:
        raise PlayheadError("The pass rate must be above 0, and at most 1.", "As in 0.9.")
