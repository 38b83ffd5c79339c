"""What a fork changes."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class SetSystem:
    text: str


@dataclass(frozen=True, slots=True)
class SetModel:
    name: str
    base_url: str | None = None
    dialect: str | None = None
    key_env: str | None = None  # The variable that holds the key for `base_url`.


@dataclass(frozen=True, slots=True)
class Describe:
    tool: str
    text: str


@dataclass(frozen=True, slots=True)
class SetField:
    path: str  # As in `temperature` or `messages[0].content`.
    value: Any


@dataclass(frozen=True, slots=True)
class ReplaceInput:
    """Replace the text of the user message that reads `old`."""

    old: str
    new: str
    occurrence: int = 0  # Among user messages that read the same; the last, if there are fewer.


@dataclass(frozen=True, slots=True)
class ReplaceResult:
    """Replace a tool's result in the messages: by call id, else by name and occurrence."""

    call_id: str | None
    name: str
    text: str
    is_error: bool = False
    occurrence: int = 0


@dataclass(frozen=True, slots=True)
class ReplaceText:
    """Replace a passage of the context: in the prompt, a tool's definition or a message."""

    old: str
    new: str  # Empty to drop it.

    @property
    def flag(self) -> str:
        return "--replace" if self.new else "--drop"


@dataclass(frozen=True, slots=True)
class Restore:
    """Put a message back into a history that lacks it."""

    items: list[Any]  # As the dialect writes it. A tool's call comes with its results.
    position: int  # How many items of the history come before it.
    dialect: str
    order: int = 0  # Among those that go to the same position.


BY_PROMPT = "*"  # For a rewrite's agent, where a trace names agents in its own way.

# These name a message or a passage, and so hold for any agent that is given it.
TextEdit = ReplaceInput | ReplaceResult | ReplaceText
RequestEdit = SetSystem | SetModel | Describe | SetField | Restore | TextEdit

_BY_NAME: dict[str, type[RequestEdit]] = {
    "system": SetSystem,
    "model": SetModel,
    "describe": Describe,
    "set": SetField,
    "input": ReplaceInput,
    "result": ReplaceResult,
    "replace": ReplaceText,
    "restore": Restore,
}


def edit_to_json(edit: RequestEdit) -> dict[str, Any]:
    """Return an edit as it is stored: its `kind`, and its fields under `edit`."""
    name = next(name for name, kind in _BY_NAME.items() if isinstance(edit, kind))
    return {"edit": asdict(edit), "kind": name}


def flag_of(edit: RequestEdit) -> str:
    """Return the flag of `fork` that makes this edit."""
    return edit.flag if isinstance(edit, ReplaceText) else f"--{edit_to_json(edit)['kind']}"


def edit_from_json(data: dict[str, Any]) -> RequestEdit:
    """Rebuild the edit that `edit_to_json` stored."""
    return _BY_NAME[data["kind"]](**data["edit"])


@dataclass(frozen=True, slots=True, kw_only=True)
class Rewrite:
    """An edit that holds for one agent's model calls, from a step onward.

    A fork keeps its rewrites, since the program goes on asking the unedited question and a fork
    of that fork has to make the same changes.
    """

    edit: RequestEdit
    since: str  # The id of the step. Empty if it comes from an earlier turn of the session.
    agent: str = ""  # The path of agent spans; empty where there are none.
    system: str = ""  # With no agent spans, the system prompt that stands for the agent.

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), **edit_to_json(self.edit)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Rewrite:
        edit = edit_from_json(data)
        return cls(edit=edit, since=data["since"], agent=data["agent"], system=data["system"])
