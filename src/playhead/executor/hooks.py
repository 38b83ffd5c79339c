"""The points at which a debugger or a chat takes part in a controlled run."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from playhead.model.steps import Step
from playhead.replay.directives import Answer
from playhead.replay.plan import Call, Decision, Refuse

if TYPE_CHECKING:
    from playhead.protocol import Debug, End, Message

Hold = Callable[..., None]  # Tells the runtime that the answer will take a while.

# A decision that halts the program, and gives the run no verdict.
LEFT = Refuse(verdict="ended", reason="The debugger has left this run.")


class Hooks:
    """Takes part in a run, once it is added to `Controller.hooks`. Each default does nothing.

    For one call, the controller calls `decide` and `after_begin` when it begins, and `before_end`
    and `after_end` when it ends. Calls can overlap, so hooks run on many threads. A hook that is
    given `hold` may block, if it calls `hold()` first. The others must not wait for the user.
    """

    shows_reuse = True  # It shows that another run has made a call, so no remark has to.

    def ends_chat(self, step: Step, hold: Hold) -> bool | None:
        """Return whether a chat's program is to exit at this input. None leaves it to the plan."""
        return None

    def decide(self, call: Call, hold: Hold) -> Decision | None:
        """Decide a call, or return None to leave it to the next hook, and then to the plan.

        Pass a decision that is to be carried out to `Controller.adopt` before returning it.
        """
        return None

    def after_begin(self, call: Call, decision: Decision, answer: Answer) -> Answer:
        """Return the answer to a call that was not refused. The controller's lock is held."""
        return answer

    def before_end(self, call: Call, record: End) -> bool:
        """Return whether to store the record that ends a call. The hook may add to the record."""
        return True

    def after_end(self, call: Call, record: End, answer: Answer, hold: Hold) -> Answer:
        """Return the answer to the end of a call, whose outcome is now stored."""
        return answer

    def before_answer(self, record: Message, answer: Answer, hold: Hold) -> Answer:
        """Return the answer to send. This is the last hook for a record of any type."""
        return answer

    def on_output(self, data: bytes) -> bool:
        """Return True to keep this output off the terminal. The controller's lock is held."""
        return False

    def on_debug(self, record: Debug) -> None:
        """Handle a `debug` record, which the runtime sends for `@xray`, `auto_debug` and pdb."""
