"""Normalizes calls so that they can be compared when their bytes differ.

Headers and the host take no part in matching.
"""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from playhead import dialects
from playhead.journal.frames import dump_json
from playhead.model.edits import edit_from_json
from playhead.model.errors import PlayheadError
from playhead.model.http import Body, Request
from playhead.model.messages import Prompt
from playhead.model.paths import ANY, Path, parse_path
from playhead.model.steps import EXCHANGES, Step, is_proxied
from playhead.model.values import exact_key
from playhead.replay.compare import Bound, Difference, first_difference
from playhead.replay.imported import comparable
from playhead.replay.surroundings import Surroundings, as_read

# The OpenAI Agents SDK draws this one at random for each run.
_ALWAYS_VOLATILE = ("prompt_cache_key",)
_MOST_CHOICES = 16
_SHORTEST_ID = 6  # A shorter one, such as `1`, could well be an argument too.


class Forms:
    """Normalizes and compares calls, ignoring the parts that change from run to run.

    `volatile` lists paths of fields to ignore, and `volatile_text` patterns of text to ignore.
    """

    def __init__(self, volatile: Sequence[str] = (), volatile_text: Sequence[str] = ()) -> None:
        self._paths = [parse_path(path) for path in (*_ALWAYS_VOLATILE, *volatile)]
        self._patterns = [re.compile(pattern) for pattern in volatile_text]
        self.surroundings = Surroundings()  # Whoever starts the program says which they are.

    def of(self, step: Step) -> Any:
        """Return a step's request or arguments as JSON, without the volatile parts."""
        if step.kind not in EXCHANGES:
            return self.steady(without_call_id(step))
        request, address = step.detail.asked, urlsplit(step.detail.asked.url)
        body = self.steady(_parsed(request))
        if request.dialect:
            return body
        return {
            "method": request.method,
            "path": self.steady(address.path),
            "query": self.steady(_pairs(address.query)),
            "body": body,
        }

    def difference(
        self, recorded: Step, recorded_form: Any, call: Step, form: Any, bound: Bound
    ) -> Difference | None:
        """Return the first difference between two calls, or None if they ask the same.

        Model calls also match if their prompts are equal in the neutral form. A kept case's step
        may name edits with which it matches too.
        """
        if not (edits := recorded.extra.get("or_edited")):
            return self._difference(recorded, recorded_form, call, form, bound)
        found = []
        for each in _with_and_without(recorded, edits):
            trial = dict(bound)
            found.append(self._difference(each, self.of(each), call, form, trial))
            if found[-1] is None:
                bound.update(trial)
                return None
        return found[0]

    def _difference(
        self, recorded: Step, recorded_form: Any, call: Step, form: Any, bound: Bound
    ) -> Difference | None:
        if not (recorded.kind in EXCHANGES and call.kind in EXCHANGES):
            return first_difference(recorded_form, form, (), bound)
        before, now = recorded.detail.asked, call.detail.asked
        if not now.dialect:
            return first_difference(recorded_form, form, (), bound)
        alike = before.dialect == now.dialect
        # Most are equal, which is quick to see. Only their keys tell `true` from `1`.
        is_equal = alike and recorded_form == form and exact_key(recorded_form) == exact_key(form)
        if is_equal and before.url == now.url:
            return None
        on_the_wire = first_difference(recorded_form, form, (), bound) if alike else None
        if alike and on_the_wire is None and before.url == now.url:
            return None
        prompts = (_prompt(before, recorded_form), _prompt(now, form))
        if alike and is_proxied(call):
            then, today = (_as_json(as_read(each)) for each in prompts)
            return first_difference(then, self.surroundings.as_recorded(then, today), (), bound)
        # Each format has its own parameters, and an imported trace rarely has them all.
        then, today = (_as_json(p) if alike else comparable(recorded, p) for p in prompts)
        neutral = first_difference(then, today, (), bound)
        if neutral is None:
            return None
        return on_the_wire or neutral

    def ignores_header(self, name: str) -> bool:
        """Return whether `volatile` lists a request header, as `headers.NAME`."""
        paths = ([str(key).lower() for key in path] for path in self._paths)
        return any(path in (["headers", name], ["headers", str(ANY)]) for path in paths)

    def steady(self, value: Any) -> Any:
        """Return JSON without its volatile fields and text."""
        for path in self._paths:
            value = _without(value, path)
        return self.masked(value) if self._patterns else value

    def masked(self, value: Any) -> Any:
        """Return JSON with a mark in place of its volatile text."""
        if isinstance(value, str):
            for pattern in self._patterns:
                value = pattern.sub("<volatile>", value)
        elif isinstance(value, list):
            return [self.masked(item) for item in value]
        elif isinstance(value, dict):
            return {key: self.masked(item) for key, item in value.items()}
        return value


def _with_and_without(step: Step, edits: list[dict[str, Any]]) -> list[Step]:
    """Return a model step as it is, and with each choice of the edits made to its request."""
    assert step.kind in EXCHANGES
    requests = [step.detail.asked]
    for edit in map(edit_from_json, edits):
        edited = (dialects.rewrite(request, edit) for request in requests[-_MOST_CHOICES:])
        with contextlib.suppress(PlayheadError):  # It may not fit together with an earlier one.
            requests += [request for request in edited if request]
    return [replace(step, detail=replace(step.detail, asked=request)) for request in requests]


def distinct_id(call: Step) -> str | None:
    """Return the model's id for a tool call, or None if it is short enough to occur by chance."""
    call_id = call.detail.call_id if call.kind not in EXCHANGES else None
    return call_id if call_id and len(call_id) >= _SHORTEST_ID else None


def without_call_id(call: Step) -> Any:
    """Return a call's arguments with the model's call id masked, since it differs in each run."""

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(without, value))
        return "<call id>" if value == call_id else value

    call_id = distinct_id(call)
    return without(call.detail.asked) if call_id else call.detail.asked


def _parsed(request: Request) -> Any:
    data = request.body.read()
    try:
        return json.loads(data)
    except ValueError:
        text = data.decode(errors="backslashreplace")
    if "x-www-form-urlencoded" in request.content_type:
        return _pairs(text)
    boundary = request.content_type.partition("boundary=")[2].strip('"')  # Drawn at random.
    return text.replace(boundary, "") if boundary else text


def _pairs(query: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        values.setdefault(name, []).append(value)
    return values


def _without(value: Any, path: Path) -> Any:
    key, rest = path[0], path[1:]
    if isinstance(value, dict):
        kept = dict(value)
        for name in list(value) if key == ANY else value.keys() & {str(key)}:
            if rest:
                kept[name] = _without(value[name], rest)
            else:
                del kept[name]
        return kept
    if isinstance(value, list):
        items = list(value)
        for index, item in enumerate(value):
            if key in (ANY, index, index - len(value)):
                items[index] = _without(item, rest) if rest else None
        return items
    return value


def _prompt(request: Request, form: Any) -> Prompt:
    return dialects.read_prompt(replace(request, body=Body(dump_json(form))))


def _as_json(value: Any) -> Any:
    if is_dataclass(value):
        members = {field.name: _as_json(getattr(value, field.name)) for field in fields(value)}
        return {"type": type(value).__name__, **members}
    return [_as_json(item) for item in value] if isinstance(value, tuple) else value
