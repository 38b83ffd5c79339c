"""Which runs a shipper sends: a share of the good ones, and every failure."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from playhead.model.runs import Recording
from playhead.model.values import as_text, plain

if TYPE_CHECKING:
    from playhead.checks import Checks


@dataclass(frozen=True, slots=True, kw_only=True)
class Sampling:
    """The rules for which runs are sent."""

    rate: float = 1.0
    labels: Sequence[tuple[str, Any]] = ()  # `(name, value)`, where None stands for any value.
    checks: Checks | None = None  # A run that has ended is kept if one of them holds.

    def keeps(self, recording: Recording) -> bool:
        """Return whether a run is to be sent."""
        run = recording.run
        return (
            is_drawn(run.session or run.id, self.rate)
            or has_failed(recording)
            or bool(run.extra.get("host"))  # The replay of any request may need it.
            or self._is_labelled(recording)
            or self._is_wanted(recording)
        )

    def _is_labelled(self, recording: Recording) -> bool:
        labels = [
            plain(recording.run.labels),
            *(s.extra.get("labels", {}) for s in recording.steps),
        ]
        return any(
            name in each and (value in (None, each[name]) or as_text(value) == as_text(each[name]))
            for each in labels
            for name, value in self.labels
        )

    def _is_wanted(self, recording: Recording) -> bool:
        if self.checks is None or recording.run.status == "running":
            return False
        from playhead.inspector.view import RunView

        # What cannot be decided is kept.
        results = self.checks.of_run(RunView(recording)).results
        return any(result["verdict"] != "failed" for result in results)


def is_drawn(name: str, rate: float) -> bool:
    """Return whether a name falls in the sample at this rate.

    The answer is the same on every machine, and a higher rate includes all that a lower one does.
    """
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:6], "big") < rate * 2**48


def has_failed(recording: Recording) -> bool:
    """Return whether the run failed, answered with a 5xx, or has a failed or blocked step."""
    answered = recording.run.extra.get("response_status")
    return (
        recording.run.status not in ("ok", "running")
        or (isinstance(answered, int) and answered >= 500)
        or any(step.status in ("error", "blocked") for step in recording.steps)
    )
