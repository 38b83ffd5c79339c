"""Parses and checks the values that the user types at a stop, before the program sees them."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.messages import Prompt
from playhead.model.steps import EXCHANGES, Step
from playhead.model.values import parse_typed, plain
from playhead.replay.outcomes import shaped_like

_NEXT_PAIR = re.compile(r"[,\s]+(?=[^\W\d]\w*=)")
_KINDS = (
    (bool, "true or false"),
    (int | float, "a number"),
    (str, "text"),
    (list, "a list"),
    (dict, "an object"),
)


class BadValue(PlayheadError):
    """The command fits the stop, but its value does not. A front end may ask for another."""


@contextlib.contextmanager
def as_bad_value() -> Iterator[None]:
    """Raise any PlayheadError of the block as a BadValue."""
    try:
        yield
    except PlayheadError as error:
        raise BadValue(error.message, error.hint) from None


def read_arguments(text: str, step: Step, prompt: Prompt) -> dict[str, Any]:
    """Return the changed arguments as stored values, from JSON or `NAME=VALUE` pairs."""
    assert step.kind not in EXCHANGES
    now = step.detail.arguments
    names = list(dict.fromkeys([*now, *_offered(step.name, prompt)]))
    changes = {}
    for name, value in _typed(text.strip(), plain(now)).items():
        if name not in names:
            has = f"It takes: {', '.join(names)}." if names else "It takes none."
            raise BadValue(f"{step.name} has no argument {name!r}.", has)
        wanted, given = _kind(plain(now.get(name))), _kind(value)
        if wanted and given and wanted != given:
            raise BadValue(f"{name} is {wanted}, but {json.dumps(value)} is {given}.")
        if name not in now or value != plain(now[name]):
            with as_bad_value():
                changes[name] = shaped_like(now.get(name), value)
    return changes


def _typed(text: str, now: dict[str, Any]) -> dict[str, Any]:
    with as_bad_value():
        if isinstance(whole := parse_typed(text, "That", now), dict):
            return whole
    pairs = [pair.partition("=") for pair in _NEXT_PAIR.split(text) if pair]
    if not all(name.strip().isidentifier() and equals for name, equals, _ in pairs):
        raise BadValue(
            "Arguments are a JSON object, or NAME=VALUE.", 'As in: {"amount": 5}, or: amount=5'
        )
    return {name.strip(): _value(text.strip(), now.get(name.strip())) for name, _, text in pairs}


def _value(text: str, before: Any) -> Any:
    with as_bad_value():
        value = parse_typed(text, "That", before)
    return text if isinstance(before, str) and not isinstance(value, str) else value


def _offered(tool: str, prompt: Prompt) -> list[str]:
    schemas = (spec.parameters for spec in prompt.tools if spec.name == tool)
    return [name for s in schemas if isinstance(s, dict) for name in s.get("properties") or ()]


def _kind(value: Any) -> str | None:
    return next((name for kind, name in _KINDS if isinstance(value, kind)), None)
