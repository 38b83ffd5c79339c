"""The changes to try at one model call: what to take out, put back, set, or swap for another."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from playhead.dialects.outline import dialect_named
from playhead.dialects.wire import Json, as_object, parse
from playhead.experiments.causes.context import Change, Context, Patch
from playhead.experiments.causes.splitting import Part, written_like
from playhead.experiments.documents import CauseKind, How
from playhead.inspector.context_edits import Dropped, dropped, missing, written
from playhead.inspector.view import RunView
from playhead.model.edits import Restore
from playhead.model.steps import EXCHANGES, Step, is_embedding

_SHORTEST_REPEAT = 20  # Characters. Equal sentences of this length are one candidate.
_LONGEST_NAME = 100  # Characters by which `--restore` names a message.
MOST_SWAPS = 4  # For one field.
_GROUPS = re.compile(r"(generation|inference|textGeneration|tool)_?[cC]onfig|options|params")
_NO_SETTING = re.compile(
    r"system.*|instructions|prompt.*|inputText|tools|functions|model|stream.*|user|metadata|store"
    r"|.*(_id|version|identifier)|conversation|thread|include|background|cache.*|forced_tool|n"
)
_QUOTED = re.compile(r"""(?<!\w)["'`“]([\w][\w ./-]{0,30})["'`”](?!\w)""")
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}


def removals(context: Context) -> list[Change]:
    """Return a change for each sentence and field that the call was given."""
    changes: dict[object, Change] = {}
    for index, parts in enumerate(context.parts):
        for part in parts:
            is_sentence = part.value_at is None and len(part.text) >= _SHORTEST_REPEAT
            if same := changes.get(key := part.text if is_sentence else (index, part.start)):
                patches = (*same.patches, Patch(index, part.start, part.end))
                changes[key] = replace(same, patches=patches)
            else:
                changes[key] = context.change(index, part)
    return list(changes.values())


def restorations(context: Context) -> list[Change]:
    """Return a change for each message that the call's conversation has lost."""
    lost, changes = dropped(context.view, context.step), []
    for each in lost:
        start = each.text[:_LONGEST_NAME]
        is_enough = sum(start in other.text for other in lost) == 1
        changes.append(_restoring(each, start if is_enough else each.text))
    return changes


def _restoring(lost: Dropped, name: str) -> Change:
    return _flagged("history", lost.since.n, "messages", lost.text, "add", {"restore": (name,)})


def _flagged(kind: CauseKind, step: int, path: str, text: str, how: How, flags: Json) -> Change:
    return Change({"kind": kind, "step": step, "path": path, "text": text}, how, flags=flags)


# Settings.


def settings(context: Context, *, second: bool = False) -> list[Change]:
    """Return a change for each setting of the request. `second` gives each its other value."""
    changes = []
    for path, value in _settings_of(context.step).items():
        others: list[Any] = [None]
        if re.search(r"(?i)max.*token|num_predict|num_ctx", path) and isinstance(value, int):
            others = [max(4 * value, 4096)] if value < 8192 else []
        elif path.endswith("temperature") and value:
            others = [0, None]
        elif isinstance(value, bool):
            others = [None, not value]
        changes += [_setting(context, path, value, other) for other in others[second:][:1]]
    return changes


def _setting(context: Context, path: str, value: Any, other: Any) -> Change:
    view = context.view
    own = (s for s in view.model_steps if view.agent(s) == context.call.agent)
    since = next((s for s in own if _settings_of(s).get(path) == value), context.step)
    flags = {"set": (f"{path}={json.dumps(other, ensure_ascii=False)}",)}
    text = json.dumps(value, ensure_ascii=False)
    return _flagged("setting", since.n, path, text, "swap", flags)


def _body(step: Step) -> Json:
    assert step.kind in EXCHANGES
    return as_object(parse(step.detail.request.body.read()))


def _settings_of(step: Step) -> Json:
    assert step.kind in EXCHANGES
    found: Json = {}
    for name, value in _body(step).items():
        if _GROUPS.fullmatch(name):
            inner = as_object(value).items()
            found |= {f"{name}.{k}": each for k, each in inner if not _NO_SETTING.fullmatch(k)}
        elif not _NO_SETTING.fullmatch(name):
            found[name] = value
    found.pop(dialect_named(step.detail.request.dialect).HISTORY, None)
    return {path: value for path, value in found.items() if value not in (None, [], {})}


# Other values for a field.


def literals(checks: Sequence[str]) -> list[Any]:
    """Return the texts and numbers that the checks name, other than the names of tools."""
    found: list[Any] = []
    for check in checks:
        with suppress(SyntaxError, ValueError):  # It names a function.
            nodes = list(ast.walk(ast.parse(check.strip(), mode="eval")))
            tools = [node.args[0] for node in nodes if isinstance(node, ast.Call) and node.args]
            found += [n.value for n in nodes if isinstance(n, ast.Constant) and n not in tools]
    within = (re.findall(r"\d+(?:\.\d+)?", each) for each in found if isinstance(each, str))
    return [*found, *(parse(number) for numbers in within for number in numbers)]


def swaps(context: Context, field: Change, more: Sequence[Any] | None = None) -> list[Change]:
    """Return changes that give a field other values that the run knows of, the likeliest first.

    With `more`, the reply is known to depend on the field, so these are tried too, and any value
    that the prompt quotes.
    """
    part = field.part
    if part is None or part.value_at is None:
        return []
    value, key = part.value, str(part.path[-1])
    others: list[Any] = [not value] if isinstance(value, bool) else []
    if isinstance(value, str) and value.lower() in _OPPOSITES:
        others.append(_OPPOSITES[value.lower()])
    told = [
        each.text
        for source, parts in zip(context.sources, context.parts, strict=True)
        for each in parts
        if source.kind in ("prompt", "tool_definition")
    ]
    about = re.compile(rf"(?i)\b({re.escape(key).replace('_', '.')}|{re.escape(str(value))})\b")
    others += [word for text in told if about.search(text) for word in _QUOTED.findall(text)]
    others += [each for choices in _enums(context) if value in choices for each in choices]
    if more is not None:
        others += [*more, *(word for text in told for word in _QUOTED.findall(text))]
        others += [p.value for parts in context.parts for p in parts if p.path[-1:] == (key,)]
    if isinstance(value, int | float) and not isinstance(value, bool):
        others = [parse(each) if isinstance(each, str) else each for each in others]
    fitting = (o for o in others if _sort(o) == _sort(value) and o not in (value, key))
    index, head = field.patches[0].source, part.text[: part.value_at - part.start]
    return [
        context.change(index, part, Patch(index, part.start, part.end, head + text))
        for text in dict.fromkeys(written_like(part, other) for other in fitting)
    ][:MOST_SWAPS]


def _sort(value: Any) -> type:
    return float if type(value) is int else type(value)


def _enums(context: Context) -> Iterator[list[Any]]:
    for tool in context.call.prompt.tools:
        for each in as_object(as_object(tool.parameters).get("properties")).values():
            if isinstance(choices := as_object(each).get("enum"), list):
                yield choices


# What a passing run had in its place.


def differences(context: Context, passing: RunView) -> list[Change]:
    """Return a change for each way in which a passing run's like call was given something else."""
    steps = [s for s in passing.model_steps if s.kind in EXCHANGES and not is_embedding(s)]
    if not steps:
        return []
    other = Context(passing, max(steps, key=lambda step: _likeness(context, passing, step)))
    theirs = {source.name: index for index, source in enumerate(other.sources)}
    changes = [
        change
        for index, source in enumerate(context.sources)
        if source.name in theirs and source.name[0] != "assistant"
        for change in _differing(context, index, other.parts[theirs[source.name]])
    ]
    return [*changes, *_lacking(context, other)]


def _likeness(context: Context, passing: RunView, step: Step) -> tuple[bool, float, int]:
    own, prompt = context.call.prompt, passing.prompt(step)
    words, their_words = set(own.system.split()), set(prompt.system.split())
    shared = len(words & their_words) / max(1, len(words | their_words))
    replies = [sum(m.role == "tool" for m in each.messages) for each in (own, prompt)]
    size = abs(replies[0] - replies[1]) * 100 + abs(len(own.messages) - len(prompt.messages))
    return passing.agent(step) == context.call.agent, round(shared, 1), -size


def _differing(context: Context, index: int, theirs: list[Part]) -> Iterator[Change]:
    ours = context.parts[index]
    a, b = ([p.path if p.value_at else p.text for p in parts] for parts in (ours, theirs))
    for _, low, high, start, end in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        olds, news = ours[low:high], theirs[start:end]
        for old, new in zip(olds, news, strict=False):
            if old.text != new.text and bool(old.value_at) == bool(new.value_at):
                patch = Patch(index, old.start, old.end, _written(new))
                yield context.change(index, old, patch)
        yield from (context.change(index, old) for old in olds[len(news) :])
        for new in news[len(olds) :]:
            # It goes after the last part before it that is of the same object.
            beside = [p for p in ours if _holder(p) == _holder(new)]
            if near := [p for p in ours[:high] if p in beside][-1:] or beside[-1:]:
                text = f"{', ' if new.value_at else ' '}{_written(new)}"
                added = context.change(index, near[0], Patch(index, near[0].end, near[0].end, text))
                path = added.place["path"]
                if new.value_at and isinstance(new.path[-1], str):
                    path = f"{path.rpartition('.')[0]}.{new.path[-1]}"
                yield replace(added, place={**added.place, "path": path, "text": new.text})


def _holder(part: Part) -> object:
    return (part.path[:-1], "field") if part.value_at else part.path


def _written(part: Part) -> str:
    is_in_string = part.path and not part.value_at
    return json.dumps(part.text, ensure_ascii=False)[1:-1] if is_in_string else part.text


def _lacking(context: Context, other: Context) -> Iterator[Change]:
    """Yield the other call's model, settings, tools and user messages, where they are not ours."""
    view, step = context.view, context.step
    own = [s for s in view.model_steps if view.name(s) == view.name(step)]
    if (model := other.view.name(other.step)) != view.name(step):
        yield _flagged("setting", own[0].n, "model", view.name(step), "swap", {"model": model})
    assert step.kind in EXCHANGES and other.step.kind in EXCHANGES
    if step.detail.request.dialect != other.step.detail.request.dialect:
        return
    ours, theirs = _settings_of(step), _settings_of(other.step)
    for path in dict.fromkeys((*ours, *theirs)):
        if ours.get(path) != theirs.get(path):
            yield _setting(context, path, ours.get(path), theirs.get(path))
    names = [{tool.name for tool in each.call.prompt.tools} for each in (context, other)]
    if names[0] != names[1] and "tools" in (body := _body(other.step)):
        flags = {"set": (f"tools={json.dumps(body['tools'], ensure_ascii=False)}",)}
        differing = ", ".join(sorted(names[0] ^ names[1]))
        yield _flagged("tool_definition", own[0].n, "tools", differing, "swap", flags)
    said = [[m.text for m in c.call.prompt.messages if m.role == "user"] for c in (context, other)]
    if len(said[1]) > len(said[0]):
        known = {each.text: each for each in dropped(view, step)}
        for lost in missing(other.step, step, since=own[0]):
            if lost.text in said[1] and isinstance(lost.edit, Restore):
                name = lost.text if lost.text in known else written(lost.edit)
                yield _restoring(known.get(lost.text, lost), name)
