"""What a call must show to count as a tool's, when its function's name is not enough."""

from __future__ import annotations

import enum
import sys

from playhead.model.messages import ToolCall


class Proof(enum.Enum):
    ALL_VALUES = enum.auto()  # It has every value that the model gave.
    SOME_VALUES = enum.auto()  # It has a telling one. A program may keep a timeout to itself.
    OWN_NAME = enum.auto()  # The same, and it is a method of an object that has the tool's name.
    NEVER = enum.auto()  # It is only watched, so that the advice can name it.


def is_action(call: ToolCall) -> bool:
    """Return whether a call is one of the Responses API's shell, patch and computer calls."""
    actions = sys.modules.get("playhead.dialects.openai_actions")  # Loaded if any was read.
    return type(call.arguments) is getattr(actions, "Action", None)
