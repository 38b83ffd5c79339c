"""The plan for a run. A replay is a tape alone; a fork is a tape with edits."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from playhead import dialects
from playhead.model.edits import BY_PROMPT, Rewrite, SetModel
from playhead.model.http import Request
from playhead.model.messages import Reply
from playhead.model.steps import SPANS, Origin, Step, Tree
from playhead.replay.compare import fits
from playhead.replay.policy import Policy, writes
from playhead.replay.tape import Tape, kind_and_name

if TYPE_CHECKING:
    from playhead.protocol import ObservedCall


@dataclass(frozen=True, slots=True)
class Returns:
    """An edit that makes the step return a value."""

    text: str  # As the user typed it: JSON if it parses.


@dataclass(frozen=True, slots=True)
class Raises:
    """An edit that makes the step raise an error."""

    message: str


@dataclass(frozen=True, slots=True)
class CalledWith:
    """An edit that runs the tool with changed arguments."""

    arguments: dict[str, Any]  # Tagged JSON, over the program's own.


@dataclass(frozen=True, slots=True)
class Says:
    """An edit that replaces the model's reply."""

    reply: Reply


@dataclass(frozen=True, slots=True)
class SetsState:
    """An edit that sets values in a state step."""

    values: tuple[tuple[str, Any], ...]  # A path, and plain JSON.


StepEdit = Returns | Raises | CalledWith | Says | SetsState


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that is fixed before a replay or fork starts: the tape, the edits and the policy.

    The anchor is the recorded step at which the fork starts.
    """

    tape: Tape
    is_fork: bool = False
    anchor: Step | None = None  # A fork with none goes live where the program first differs.
    edit: StepEdit | None = None  # Of the anchor.
    inherited: tuple[Rewrite, ...] = ()  # The parent's, if it is a fork itself.
    rewrites: tuple[Rewrite, ...] = ()
    keeps_edits: bool = False  # The parent's edits hold at their steps, even after the fork point.
    policy: Policy = field(default_factory=Policy)
    drops_thinking: bool = False  # Live calls leave out the thinking of the past.
    # In a later turn of a forked session: the saved state so far. Such a turn has no past.
    carried: dict[tuple[str, str], Any] | None = None

    @cached_property
    def past(self) -> frozenset[str]:
        """The ids of the steps that started before the anchor ended, except it and those inside it.

        With no anchor this is every step, or none in a later turn of a forked session.
        """
        anchor = self.anchor
        if anchor is None:
            return frozenset(step.id for step in self.tape.steps if self.carried is None)
        return frozenset(
            step.id
            for step in self.tape.steps
            if (step.n < anchor.n or (step.started_at or 0) < (anchor.ended_at or 0))
            and step.id != anchor.id
            and not self.tape.tree.is_inside(step, anchor)
        )

    @cached_property
    def around_anchor(self) -> frozenset[str]:
        """The ids of the steps that enclose the anchor."""
        outer = self.tape.tree.ancestors(self.anchor) if self.anchor else ()
        return frozenset(step.id for step in outer)

    @cached_property
    def entropy_until(self) -> float:
        """The time up to which recorded clock and random values are reused. Later ones are fresh.

        In a fork it is the start of the last past step.
        """
        if self.anchor is None:
            return float("inf") if self.carried is None else 0
        past = () if self.anchor.kind in SPANS else self.past
        return max(s.started_at or 0 for s in self.tape.steps if s.id in past or s is self.anchor)

    @cached_property
    def state_edits(self) -> tuple[Step, ...]:
        """The state steps that were edited in the recording, if it is a fork."""
        return tuple(s for s in self.tape.steps if s.kind == "state" and s.detail.sent)

    @cached_property
    def edited_replies(self) -> tuple[Step, ...]:
        """The model steps whose reply was edited in the recording, and holds in this fork."""
        edited = (s for s in self.tape.steps if s.kind == "model" and s.origin == "edited")
        return tuple(step for step in edited if self.keeps_edits and step is not self.anchor)

    @cached_property
    def turns_before(self) -> dict[str, int]:
        """For each inherited rewrite's `since`, how many calls its agent had made by that step.

        After the fork point no model call has a recorded one, so this is how its place is found.
        """
        turns = {}
        for rewrite in self.inherited if self.keeps_edits else ():
            if (since := self.tape.tree.by_id.get(rewrite.since)) and since is not self.anchor:
                earlier = (s for s in self.tape.steps[: since.n - 1] if self._comes_again(s))
                if self.anchor is None or since.id not in self.past:
                    turns[since.id] = sum(
                        is_agents_call(rewrite, self.tape.tree, s) for s in earlier
                    )
        return turns

    @cached_property
    def later_writes(self) -> tuple[Step, ...]:
        """The recorded writes that a fork may or may not repeat."""
        return tuple(
            step
            for step in self.tape.steps
            if writes(step)
            and step.controlled
            and (self.anchor is None or step.id not in self.past)
            and step.id not in self.tape.entered
            and not self.tape.changes_nothing(step)
            and not (step.extra.get("on_import") or step.extra.get("sign_in"))
            and self._comes_again(step)
        )

    def in_role(self, role: object, last: int) -> list[Step]:
        """Return the steps of one role, up to number `last`, that the program repeats."""
        return [
            step
            for step in self.tape.steps[:last]
            if (self.tape.tree.agent(step), kind_and_name(step)) == role and self._comes_again(step)
        ]

    def _comes_again(self, step: Step) -> bool:
        """Return whether the program makes this step again. Inside a tool, the tool has to run."""
        scope = self.tape.tree.scope(step)
        return scope is None or scope in self.around_anchor or scope in self.tape.entered


def is_agents_call(rewrite: Rewrite, tree: Tree, step: Step) -> bool:
    """Return whether a step is a model call of the agent for which a rewrite was made."""
    if step.kind != "model":
        return False
    agent = tree.agent(step)
    if rewrite.agent != BY_PROMPT and (rewrite.agent or agent):
        return agent == rewrite.agent
    system = dialects.read_prompt(step.detail.asked).system
    return is_same_prompt(system, rewrite.system) or fits(rewrite.system, system, {})


def is_same_prompt(system: str, other: str) -> bool:
    """Return whether two system prompts are the same but for times and ids."""
    return _shape(system) == _shape(other)


def _shape(system: str) -> str:
    """Mask the times and ids in a system prompt, so that one built anew compares equal."""
    days = r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*"
    return re.sub(rf"\b[0-9a-f]{{4,}}\b|\d+|{days}|\b[AP]M\b", "#", system)


# The input of `decide`, and its four possible results.

# How far a tool or process gets. `real`: it has the network, and its changes to files are applied.
# `read`: it has the network. `sandbox`: it has neither.
Access = Literal["real", "read", "sandbox"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """A call that the program is about to make, with what the runtime knows of its context."""

    step: Step  # As far as it is known: what the program asks.
    attempt: int = 0  # Above 0 where an SDK tries again.
    is_poll: bool = False  # This try only fetches a background response.
    keyless: bool = False  # It carries a dummy key where its credential belongs.
    during: tuple[ObservedCall, ...] = ()  # Uncontrolled tool calls that may be running.
    stays_inside: bool = False  # It goes to a server that the run itself has started.


@dataclass(frozen=True, slots=True, kw_only=True)
class _Decision:
    recorded: Step | None = None  # The step of the tape that this call uses up.
    aliases: dict[str, str] | None = None  # For each fresh secure value, the recorded one.
    forks: bool = False  # With this call, the run is past its fork point.
    stale: bool = False  # Its result may show a write that went differently in this run.


@dataclass(frozen=True, slots=True, kw_only=True)
class Reuse(_Decision):
    """Answer the call with its recorded outcome."""

    outcome: Step  # The recorded step, or one try of it.
    body: Literal["skip", "repeat", "lose"] = "skip"  # Of a tool: see `inference.py`.
    made_in: str | None = None  # The run that made the call, if the outcome is not the tape's.


@dataclass(frozen=True, slots=True, kw_only=True)
class Substitute(_Decision):
    """Answer the call with an outcome that the user gave in an edit or a stub."""

    outcome: Step
    origin: Origin
    keeps_files: bool = True  # The recorded call's changes to files are restored.
    lingers: tuple[str, ...] = ()  # Where the recorded write that it stands for is still seen.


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
    repeats: bool = False  # The call, or one like it, may have written already.
    run: str | None = None  # The fork that made the call, once its user is asked.


Decision = Reuse | Substitute | Live | Refuse
