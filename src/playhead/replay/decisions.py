"""The input of `decide`, and its four possible results."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from playhead.model.edits import Rewrite, SetModel
from playhead.model.http import Request
from playhead.model.steps import Origin, Step

if TYPE_CHECKING:
    from playhead.protocol import ObservedCall

# How far a tool or process gets. `real`: it has the network, and its changes to files are applied.
# `read`: it has the network. `sandbox`: it has neither.
Access = Literal["real", "read", "sandbox"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """A call that the program is about to make, with what the runtime knows of its context."""

    step: Step  # As far as it is known: what the program asks.
    attempt: int = 0  # Above 0 where an SDK tries again.
    keyless: bool = False  # It carries a stand-in where its credential belongs.
    during: tuple[ObservedCall, ...] = ()  # Uncontrolled tool calls that may be running.
    stays_inside: bool = False  # It goes to a server that the run itself has started.


@dataclass(frozen=True, slots=True, kw_only=True)
class _Decision:
    recorded: Step | None = None  # The step of the tape that this call uses up.
    aliases: dict[str, str] | None = None  # For each fresh secure value, the recorded one.
    forks: bool = False  # With this call, the run is past its fork point.


@dataclass(frozen=True, slots=True, kw_only=True)
class Reuse(_Decision):
    """Answer the call with its recorded outcome."""

    outcome: Step  # The recorded step, or one try of it.
    stale: bool = False
    body: Literal["skip", "repeat", "lose"] = "skip"  # Of a tool: see `inference.py`.


@dataclass(frozen=True, slots=True, kw_only=True)
class Substitute(_Decision):
    """Answer the call with an outcome that the user gave in an edit or a stub."""

    outcome: Step
    origin: Origin


@dataclass(frozen=True, slots=True, kw_only=True)
class Live(_Decision):
    """Really make the call, perhaps with an edited request or edited arguments."""

    request: Request | None = None  # To send in place of the program's.
    elsewhere: SetModel | None = None  # The executor sends it, and to another address.
    arguments: dict[str, Any] | None = None  # To change in a tool call.
    applied: tuple[Rewrite, ...] = ()
    entered: bool = False  # A hand-off or an agent, whose own steps are still decided one by one.
    access: Access = "real"
    origin: Origin = "live"


@dataclass(frozen=True, slots=True, kw_only=True)
class Refuse(_Decision):
    """Do not make the call, and tell the user why."""

    # `ended`: the recording was cut off at this step. `misuse`: the user has something to mend.
    verdict: Literal["diverged", "blocked", "ended", "misuse"]
    reason: str
    hint: str | None = None
    target: str | None = None  # What `--allow` would have to name.


Decision = Reuse | Substitute | Live | Refuse
