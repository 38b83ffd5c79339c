"""Finds the user's message in what a run was started with, and puts another in its place."""

from __future__ import annotations

import copy
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from playhead.inspector.view import RunView, question
from playhead.model.runs import Program
from playhead.model.values import parse_value

Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Start:
    """What a turn was started with, and where the user's message is in that."""

    program: Program
    given: dict[str, Any]  # The arguments, the query and the body, each as plain JSON.
    path: Path

    def saying(self, text: str) -> Start:
        """Return the same start with another message."""
        given = copy.deepcopy(self.given)
        _at(given, self.path[:-1])[self.path[-1]] = text
        return Start(self.program, given, self.path)

    @property
    def history(self) -> Path | None:
        """The place of the list of messages that ends with the user's, if there is one."""
        for size, key in reversed(list(enumerate(self.path))):
            item = _at(self.given, self.path[: size + 1])
            if isinstance(key, int) and isinstance(item, dict) and item.get("role") == "user":
                return self.path[:size]
        return None

    def going_on(self, reply: str, text: str) -> Start:
        """Return the next request of a client that sends the whole history each time."""
        place, given = self.history, copy.deepcopy(self.given)
        assert place is not None
        messages, inside = _at(given, place), self.path[len(place) + 1 :]
        for role, said in (("assistant", reply), ("user", text)):
            message = copy.deepcopy(_at(self.given, self.path[: len(place) + 1])) | {"role": role}
            _at(message, inside[:-1])[inside[-1]] = said
            messages.append(message)
        return Start(self.program, given, (*place, len(messages) - 1, *inside))

    def as_program(self) -> Program:
        """Return the program that is started with this."""
        named, given = copy.deepcopy(asdict(self.program)), self.given
        if "words" in given:
            named["command"] = [named["command"][0], *given["words"]]
        elif "args" in given:
            named["entry"] |= given
        elif "widgets" in given:
            request = named["entry"]["request"]
            pairs = zip(request["widgets"], given["widgets"], strict=True)
            request["widgets"] = [[name, value] for (name, _), value in pairs]
            request["input"] = _at(given, self.path)
        else:
            request, recorded = named["entry"]["request"], _given(self.program)
            for part, field, write in _WRITTEN:
                if given.get(part) != recorded.get(part):
                    request[field] = write(given[part])
        return Program.from_json(named)


def _encoded(pairs: list[list[str]]) -> str:
    return urlencode([(name, value) for name, value in pairs])


_WRITTEN: tuple[tuple[str, str, Any], ...] = (
    ("query", "query", _encoded),
    ("form", "body", _encoded),
    ("json", "body", json.dumps),
    ("text", "body", str),
)


def start_of(turn: RunView) -> Start | None:
    """Find the text that the run was given, and that comes last in the model's user message."""
    program, asked = turn.run.program, question(turn)
    if program is None:
        return None
    given = _given(program)
    texts = [(path, text.strip()) for path, text in _texts(given, ()) if path[-1] != "role"]
    found = [(path, text) for path, text in reversed(texts) if text and text in asked]
    # A word that only happens to be in the prompt, such as a thread's id, is not the message.
    words = asked.split()
    last = [word for word in words[-1:] if not (word.isdigit() and words[1:])]
    found = [(path, text) for path, text in found if text.split()[1:] or text in last]
    if not found:
        return None
    path, _ = max(found, key=lambda each: (asked.rfind(each[1]) + len(each[1]), len(each[1])))
    return Start(program, given, path)


def _given(program: Program) -> dict[str, Any]:
    entry = program.entry or {}
    if "args" in entry:
        return {"args": entry["args"], "kwargs": entry["kwargs"]}
    if not entry:
        return {"words": list(program.command[1:])}
    request = entry.get("request")
    if isinstance(request, dict) and "widgets" in request:  # A Streamlit rerun's.
        return {"widgets": [value for _, value in request["widgets"] or ()]}
    if not isinstance(request, dict) or "body" not in request or request.get("base64"):
        return {}
    given: dict[str, Any] = {"query": _pairs(request.get("query", ""))}
    body, kind = request["body"], dict(request.get("headers", ())).get("content-type", "")
    if isinstance(parsed := parse_value(body), dict | list):
        return given | {"json": parsed}
    return given | ({"form": _pairs(body)} if "urlencoded" in kind else {"text": body})


def _pairs(text: str) -> list[list[str]]:
    return [list(pair) for pair in parse_qsl(text, keep_blank_values=True)]


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*path, key))


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value
