"""What a run has used and changed so far. `decide` only reads it; `advance` moves it on."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import replace
from typing import Any

from playhead import dialects
from playhead.dialects.stored_threads import Threads
from playhead.model.edits import Rewrite
from playhead.model.steps import (
    CALLS,
    EXCHANGES,
    TOOLS,
    Exchange,
    Step,
    Tree,
    class_of,
    is_proxied,
    is_unskippable,
)
from playhead.replay.adaptation.history import Thoughts
from playhead.replay.plan import Access, Call, Decision, Live, Plan, Refuse, Reuse, Substitute
from playhead.replay.policy import writes
from playhead.replay.tape import kind_and_name
from playhead.replay.writes import places_written

_MOST_SECURE = 2000


class Progress:
    """The mutable state of a replay or fork: which steps are used, running and changed."""

    def __init__(self) -> None:
        self.tree = Tree()  # This run's own steps.
        self.matched: dict[str, Step] = {}  # For a step of this run, the recorded one.
        self.used: set[str] = set()
        self.bound: dict[str, str] = {}  # For a placeholder, the value that it has matched.
        self.tries: Counter[str] = Counter()  # For a recorded step, how many were used.
        self.seen: Counter[object] = Counter()  # Steps so far, by role.
        self.forked_at: Step | None = None  # The step of this run that first left the past.
        self.anchored: Step | None = None  # The step of this run that stood for the anchor.
        self.anchor_system: str | None = None
        self.running: set[str] = set()  # Tools of this run that were really called.
        self.entered: set[str] = set()  # Hand-offs and agents used as tools.
        self.reaching: dict[str, Access] = {}  # The running calls that have the network.
        self.in_progress: set[str] = set()  # The tools and processes that are really running.
        self.repeating: set[str] = set()  # Tools that run although their result is reused.
        self.given: set[str] = set()  # Unskippable tools that are running, with a given result.
        self.cut_off: set[str] = set()  # Unskippable tools that were refused the network.
        self.side_attempts: set[str] = set()  # What a proxied program itself was refused.
        self.kernel_enforces = False  # Whether the sandbox's level is above `in-process`.
        self.changed_files: set[str] = set()  # By ordinary code, since the fork point.
        self.secure_values: deque[str] = deque(maxlen=_MOST_SECURE)  # As the program drew them.
        self.aliases: dict[str, str] = {}  # For such a value, the one that the recording had.
        self.world_changed = False
        self.lingering: set[str] = set()  # Where writes whose result was edited are still seen.
        self.as_recorded: set[str] = set()  # The used steps that were not run with other arguments.
        self.stubbed: list[Step] = []  # This run's new writes that were only said to be made.
        self.applied: set[int] = set()  # The `id` of each rewrite that has changed a request.
        self.took_hold: dict[str, str] = {}  # For a rewrite's `since`, the first step it changed.
        self.prompts = dialects.PromptReader()  # It reads no message of a history twice.
        self.threads = Threads()
        self.thoughts = Thoughts()
        self._draws: Counter[object] = Counter()

    def role(self, step: Step) -> object:
        """Return the step's agent, kind and name. Steps are counted by this to find the anchor."""
        return self.tree.agent(step), kind_and_name(step)

    def has_applied(self, rewrite: Rewrite) -> bool:
        """Return whether the rewrite has changed at least one request."""
        return id(rewrite) in self.applied

    def kept_rewrites(self, plan: Plan) -> list[Rewrite]:
        """Return the rewrites that took hold, with the ids of this run's own steps."""
        ours = self.took_hold | {old.id: step_id for step_id, old in self.matched.items()}
        ours[""] = ""
        system = self.anchor_system
        new = [r if system is None else replace(r, system=system) for r in plan.rewrites]
        return [replace(r, since=ours[r.since]) for r in (*plan.inherited, *new) if r.since in ours]

    def advance(self, plan: Plan, call: Call, decision: Decision) -> None:
        """Update the state with the decision that was made for a call."""
        step, recorded = call.step, decision.recorded
        if not call.attempt:
            self.seen[self.role(step)] += 1
        if decision.forks and self.forked_at is None:
            self.forked_at = step
        if isinstance(decision, Refuse):
            return
        self.aliases = decision.aliases or self.aliases
        if isinstance(decision, Reuse) and decision.body == "repeat":
            self.repeating.add(step.id)
        if is_unskippable(step) and not isinstance(decision, Live):
            self.given.add(step.id)
        if isinstance(decision, Substitute):
            self.lingering.update(decision.lingers)
            if decision.origin == "stubbed" and not recorded and writes(step):
                self.stubbed.append(step)
        elif isinstance(decision, Reuse):
            self.lingering.update(decision.outcome.extra.get("lingers", ()))
        if recorded:
            self.matched[step.id] = recorded
            self.used.add(recorded.id)
            if not (isinstance(decision, Live) and decision.arguments):
                self.as_recorded.add(recorded.id)
            self.bound = plan.tape.bound_by(recorded, step, self.bound)
            self.tries[recorded.id] += 1
        if recorded and recorded is plan.anchor:
            self.anchored = step
            if step.kind == "model":
                self.anchor_system = dialects.read_prompt(step.detail.asked).system
        if isinstance(decision, Live):
            if decision.entered:
                self.entered.add(step.id)
                return
            self.applied.update(map(id, decision.applied))
            for rewrite in decision.applied:
                self.took_hold.setdefault(rewrite.since, step.id)
            if step.kind in TOOLS and step.controlled:
                self.running.add(step.id)
            if step.kind in CALLS and step.controlled:
                self.in_progress.add(step.id)
                if decision.access != "sandbox":
                    self.reaching[step.id] = decision.access
        # What a running tool sends is that tool's doing, and was counted with it.
        if step.kind != "http" or self.tree.scope(step) not in self.running:
            self.world_changed |= _changes_world(plan, step, decision)

    def running_around(self, step_id: str | None) -> str | None:
        """Return the id of the innermost running call among this step and those around it."""
        while step_id and step_id not in self.in_progress and step_id not in self.repeating:
            step = self.tree.by_id.get(step_id)
            step_id = self.tree.scope(step) if step else None
        return step_id

    def confined(self, plan: Plan) -> bool:
        """Return whether a running call may have effects and has to stay in the sandbox."""
        calls = [self.tree.by_id[each] for each in self.in_progress]
        left_out = {*self.reaching, *map(self.tree.scope, calls)}
        reach = (plan.tape.reach_by_name.get(c.name) for c in calls if c.id not in left_out)
        return bool(self.given) or any(each is None or each - {"memory"} for each in reach)

    def ended(self, step_id: str) -> None:
        """Note that a call is no longer running."""
        self.reaching.pop(step_id, None)
        self.in_progress.discard(step_id)
        self.repeating.discard(step_id)
        self.given.discard(step_id)

    def remember(self, plan: Plan, step: Step, outcome: Step, decision: Decision) -> None:
        """Keep what later calls may refer to, and let go of the request's bytes where we can."""
        if not (step.kind in EXCHANGES and outcome.kind in EXCHANGES):
            return
        asked = outcome.detail.asked
        self.tree.by_id[step.id] = replace(step, detail=Exchange(asked=asked))
        response = outcome.detail.response
        if not (response and plan.is_fork):
            return
        self.threads.note(asked, response)
        if isinstance(decision, Substitute) or outcome.origin == "edited":
            self.threads.note_written(asked, response)
        sent = (decision.request if isinstance(decision, Live) else outcome.detail.sent) or asked
        self.thoughts.note(sent, response, is_past=isinstance(decision, Reuse))

    def draw(self, plan: Plan, scope: str | None, site: str) -> Any:
        """Take the next recorded clock or random value for a site.

        Return None to draw a fresh one.
        """
        if plan.anchor is None and self.forked_at:
            return None
        if scope is not None:
            recorded = self.matched.get(scope)
            if recorded is None or (
                scope in self.running and recorded.id not in plan.around_anchor
            ):
                return None
            scope = recorded.id
        site = plan.tape.site_of(site)
        draws, turn = plan.tape.draws.get((scope, site), ()), self._draws[scope, site]
        self._draws[scope, site] += 1
        if turn < len(draws) and draws[turn].at <= plan.entropy_until:
            return draws[turn].value
        return None


def _changes_world(plan: Plan, step: Step, decision: Decision) -> bool:
    """Return whether this decision makes a write go differently from the recording."""
    if isinstance(decision, Reuse) or not writes(step) or not step.controlled:
        return False
    if decision.recorded is None and step.kind == "http" and isinstance(decision, Substitute):
        return not is_proxied(step)  # The proxy has only refused it.
    if plan.tape.changes_nothing(step) or step.extra.get("on_import"):
        return False
    if isinstance(decision, Live):
        if decision.access == "read":  # A sign-in.
            return False
        if not (decision.recorded and decision.recorded.id in plan.around_anchor):
            return True
    elif not (plan.anchor and decision.recorded is plan.anchor) or class_of(step) != "unknown":
        return True
    # A what-if about a call that only looked something up, or about a step in it, changes nothing.
    return bool(places_written(plan.tape, decision.recorded))
