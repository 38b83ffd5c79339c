"""The user of a forked conversation: the recorded one, a script, or a model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from playhead.conversation.replies import AgentReply
from playhead.conversation.simulated import Line, SimulatedUser
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec
from playhead.executor.transcript import Transcript
from playhead.inspector.view import RunView, SessionView, question
from playhead.model.errors import PlayheadError
from playhead.model.steps import Step, value_of
from playhead.redact.secrets import Secrets
from playhead.workspace.settings import Settings

MOST_TURNS = 200
_LEAST_SIMULATED = 10


@dataclass(frozen=True, slots=True)
class Said:
    """A message that is not the recorded one."""

    text: str
    by: Literal["script", "model"]


# `recorded`: the user says what the recording has. `leaves`: the user has no more to say.
# `stopped`: the fork has had its turns.
Move = Said | Literal["recorded", "leaves", "stopped"]


def steers(spec: ForkSpec) -> bool:
    """Return whether a fork has any flag about the user's turns."""
    return bool(spec.turns or spec.say or spec.simulate_user or spec.recorded_turns)


def require_valid(spec: ForkSpec) -> None:
    """Raise PlayheadError if the flags about the user's turns do not go together."""
    turns = "1" if spec.turns is None else spec.turns.strip()
    if not (turns.isdecimal() and len(turns) < 9 and 1 <= int(turns) <= MOST_TURNS):
        raise PlayheadError(f"--turns must be a whole number from 1 to {MOST_TURNS}.")
    if len(spec.say) > MOST_TURNS:
        raise PlayheadError(f"The script has {len(spec.say):,} turns. The most is {MOST_TURNS}.")
    if spec.goal is not None and not spec.simulate_user:
        raise PlayheadError("--goal is for a simulated user.", "Add --simulate-user MODEL.")
    if spec.recorded_turns and (spec.say or spec.simulate_user):
        raise PlayheadError(
            "--recorded-turns sends the recorded turns, so no script or model can take their place."
        )
    if spec.only_step and steers(spec):
        raise PlayheadError("--only-step sends one model call, so there are no later turns.")


class User:
    """Decides the user's moves after the fork point. The forked turn counts as the first."""

    def __init__(self, parent: RunView, spec: ForkSpec, settings: Settings) -> None:
        require_valid(spec)
        self.is_recorded = not (spec.say or spec.simulate_user)
        self.turns = 0  # That have begun, from the fork point on.
        self.dialogue: list[Line] = []  # The fork's own, with its past.
        self.simulated: SimulatedUser | None = None
        self.limit = int(spec.turns) if spec.turns else None
        self._script, self._has_left = list(spec.say), False
        self._is_limit_chosen = bool(spec.turns)
        self.was_asked = False
        if spec.simulate_user:
            recorded = list(dialogue_of(parent))
            self.simulated = SimulatedUser(spec.simulate_user, spec.goal, recorded, settings)
            twice = 2 * sum(who == "user" for who, _ in recorded)
            usual = min(len(spec.say) + max(twice, _LEAST_SIMULATED), MOST_TURNS)
            self.limit = self.limit or usual

    def require_model(self) -> None:
        """Raise PlayheadError if a simulated user could not be asked, before anything is paid."""
        if self.simulated:
            self.simulated.require_address()

    def label(self, transcript: Transcript) -> None:
        """Tag a run whose user is simulated. Its forks inherit the tag."""
        if self.simulated:
            transcript.note(tags={"simulated_user": self.simulated.model})

    def move(self, transcript: Transcript, run_io: RunIO) -> Move:
        """Return the next move. A simulated user is asked, and its cost is noted in the run."""
        self.was_asked = True
        if self._has_left:
            return "leaves"
        if self.limit and self.turns >= self.limit:
            if not self._is_limit_chosen:
                run_io.notify(
                    f"the simulated user is stopped after {self.limit} turns. For more: --turns N"
                )
            return "stopped"
        move: Move = "recorded" if self.is_recorded else "leaves"
        if self._script:
            move = Said(self._script.pop(0), "script")
        elif self.simulated:
            move = self._ask(self.simulated, transcript, run_io)
        self.turns += move != "leaves"
        self._has_left |= move == "leaves"
        return move

    def _ask(self, user: SimulatedUser, transcript: Transcript, run_io: RunIO) -> Move:
        noted = transcript.fields.get("extra", {}).get("simulated_user", {})
        user.cost_usd = noted.get("cost_usd", 0.0)  # Each run of a session has its own share.
        try:
            secrets = transcript.secrets or Secrets()
            text, self._has_left = user.answer(self.dialogue, secrets, run_io.on_live)
        finally:
            paid = {"model": user.model, "cost_usd": user.cost_usd}
            transcript.note(extra={"simulated_user": paid})
        return Said(text, "model") if text else "leaves"

    def remark_on_end(self, run_io: RunIO) -> None:
        """Say so if the program has ended without reading its whole script."""
        if self._script and not (self.limit and self.turns >= self.limit):
            run_io.notify(f"the program did not read the scripted turn {self._script[0][:60]!r}.")


def expected_cost(
    view: RunView, spec: ForkSpec, settings: Settings, anchor: Step | None, recorded: float | None
) -> float | None:
    """Return what a fork may cost with its own turns, given what the recorded ones would."""
    if recorded is None or not steers(spec):
        return recorded
    user, later = User(view, spec, settings), view.steps[anchor.n if anchor else 1 :]
    had = 1 + sum(bool(s.extra.get("turn") or (s.kind == "input" and value_of(s))) for s in later)
    turns = had if user.is_recorded else max(1 + len(spec.say), had * bool(user.simulated))
    turns = min(turns, user.limit or turns)
    each = user.simulated.estimate() if user.simulated else 0
    counted = 1 if anchor and view.run.extra.get("chat") else had  # The turns in `recorded`.
    return None if each is None else turns * (recorded / counted + each)


def dialogue_of(view: RunView) -> Iterator[Line]:
    """Yield what the user and the agent said in a recorded run or session."""
    if isinstance(view, SessionView):
        for turn in view.turns:
            yield from dialogue_of(turn)
        return
    yield "user", opening_of(view)
    for step in view.steps:
        if step.kind == "input":
            yield "user", typed_at(value_of(step))
        elif not view.tree.scope(step):
            yield "agent", AgentReply.of([step]).text


def opening_of(view: RunView) -> str:
    """Return the message that a run began with, unless it read that from its input."""
    first = next((step for step in view.steps if step.kind in ("model", "input")), None)
    return question(view) if first and first.kind == "model" else ""


def typed_at(value: object) -> str:
    """Return the text of an input step's value."""
    return value.rstrip("\n") if isinstance(value, str) else ""
