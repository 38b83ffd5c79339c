"""What a client may really run and spend. Only the flags that started the server set it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from playhead.cli.render import units
from playhead.experiments.documents import PreviewDocument
from playhead.model.errors import PlayheadError
from playhead.replay.policy import SANDBOX
from playhead.workspace.settings import load_settings

USUAL_COST = 5.0  # US dollars, for as long as the server runs.
UNPRICED_RUNS = 500  # In place of that, for models whose price is not known.
_RESTART = "Only the user can change that, with a flag of `playhead mcp`."


@dataclass(kw_only=True)
class Limits:
    """The server's flags, and what has been used of them. One call at a time may use it."""

    allow: tuple[str, ...] = ()
    rerun: tuple[str, ...] = ()
    judge: str | None = None
    max_cost: float | None = None
    _spent: float = 0.0
    _unpriced: int = 0

    def require_granted(
        self, where: str, flag: Literal["allow", "rerun"], wanted: Iterable[str]
    ) -> None:
        """Refuse a permit that comes from a file, which the client may have written."""
        granted = self.rerun if flag == "rerun" else (SANDBOX, *self.allow)
        for each in wanted:
            if each not in granted:
                raise PlayheadError(
                    f"{where} has `{flag} {each}`, which lets a call really run.",
                    f"The user can start this server with --{flag} {each}, or use the command.",
                )

    def require_settings_granted(self, directory: str) -> None:
        """Refuse to run a program whose settings allow more than the server's flags do."""
        self.require_granted("playhead.toml", "allow", load_settings(directory).texts("allow"))

    def cost_limit(self, previews: Sequence[PreviewDocument], asked: float | None) -> float | None:
        """Return the `max_cost` for this work, or refuse it if nothing is left."""
        limit = self.max_cost or USUAL_COST
        if self._spent >= limit:
            raise PlayheadError(f"This server has spent its {units.dollars(limit)}.", _RESTART)
        if self.max_cost or asked or all(p["cost_per_run_usd"] is not None for p in previews):
            return min(limit - self._spent, asked or limit)
        if self._unpriced + sum(p["runs"] for p in previews) > UNPRICED_RUNS:
            raise PlayheadError(
                f"The model's price is not known, so this server makes at most {UNPRICED_RUNS} "
                f"runs with it, and {UNPRICED_RUNS - self._unpriced} are left.",
                "Ask for fewer, or have the user start it again.",
            )
        return None

    def paid(self, cost: float | None, runs: int) -> None:
        """Count what some runs have cost."""
        self._spent += cost or 0
        self._unpriced += runs * (cost is None)
