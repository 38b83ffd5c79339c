"""The user's choices for a call that a fork would block, and their effect on the plan."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, Protocol

from playhead.model.steps import Step
from playhead.replay.plan import Plan, Refuse
from playhead.replay.policy import SANDBOX, Permit

Action = Literal["sandbox", "run", "stub", "stop"]


@dataclass(frozen=True, slots=True)
class Choice:
    """What the user wants done with a blocked call."""

    action: Action
    value: str = ""  # For a stub, as the user typed it.
    remember: bool = False  # For every later call of that tool, or in the sandbox for any call.


class Asker(Protocol):
    """A front end's way to ask the user about a blocked call."""

    def __call__(self, call: Step, refusal: Refuse) -> Choice:
        """Ask a person what to do with a call that may write."""


def with_choice(plan: Plan, target: str, choice: Choice) -> Plan:
    """Return the plan with the permit or stub that the choice gives to `target`."""
    policy = plan.policy
    if choice.action in ("run", "sandbox"):
        permit = Permit(target if choice.action == "run" else SANDBOX)
        policy = replace(policy, permits=(*policy.permits, permit))
    elif choice.action == "stub":
        policy = replace(policy, stubs={**policy.stubs, target: choice.value})
    return replace(plan, policy=policy)
