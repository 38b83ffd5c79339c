"""The tool calls that models have asked for, and whose results they have not yet been sent."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from playhead import dialects
from playhead.journal.frames import dump_json
from playhead.model.body import Body
from playhead.model.http import Request
from playhead.model.messages import Reply, ToolCall, ToolResult
from playhead.model.values import tagged
from playhead.runtime.context import Where, contained, process
from playhead.runtime.effects import Effect
from playhead.runtime.runs import ActiveRun, now
from playhead.runtime.tools import discovery
from playhead.runtime.tools.binding import CONVERTED, EQUAL, NO_FIT, Binding

if TYPE_CHECKING:
    from playhead.dialects import PromptReader

_NAME = re.compile(rb'"name":\s*"([\w.-]+)"')
_MOST_OPEN = 1024  # A call that is really structured output is never answered.


class Asked:
    __slots__ = ("at", "by", "call", "claim", "where")

    def __init__(self, call: ToolCall, by: Effect) -> None:
        self.call, self.by, self.where, self.at = call, by.id, by.where, now()
        self.claim = NO_FIT  # How well the best call of a function has fitted so far.

    @property
    def links(self) -> dict[str, str | None]:
        return {"call_id": self.call.id, "asked_by": self.by}

    def for_guard(self) -> dict[str, Any]:
        name = self.call.name
        effect = process.settings.effects.get(name, "unknown")
        return {"name": name, "arguments": self.call.arguments, "tool_class": effect, **self.links}


def asked_calls(run: ActiveRun) -> AskedCalls:
    if run.asked is None:
        run.asked = AskedCalls()
    return run.asked


class AskedCalls:
    def __init__(self) -> None:
        self._open: dict[tuple[str, int], Asked] = {}
        self._streams: dict[str, tuple[Effect, Callable[[], Reply]]] = {}
        self._prompts: PromptReader | None = None

    @contained
    def streaming(self, model: Effect, chunk: bytes, reply_so_far: Callable[[], Reply]) -> None:
        self._streams[model.id] = (model, reply_so_far)
        if b"response.created" not in chunk and b"response.in_progress" not in chunk:
            discovery.arm({name.decode() for name in _NAME.findall(chunk)} - model.where.served)

    def replied(self, model: Effect, reply: Reply) -> None:
        self._streams.pop(model.id, None)
        if calls := reply.tool_calls:
            self._add(model, calls)
            discovery.arm({call.name for call in calls} - model.where.served)
            if model.where.run.controlled:
                _tell_workers(model, calls)

    def _add(self, model: Effect, calls: tuple[ToolCall, ...]) -> None:
        for index, call in enumerate(calls):
            self._open.setdefault((model.id, index), Asked(call, model)).call = call
        while len(self._open) > _MOST_OPEN:
            self._open.pop(next(iter(self._open)), None)

    def _all(self) -> list[Asked]:
        for model, reply_so_far in list(self._streams.values()):
            self._add(model, reply_so_far().tool_calls)
        return list(self._open.values())

    def claim(self, where: Where, names: Mapping[str, bool], binding: Binding) -> Asked | None:
        """The asked call that a function is now serving. `names` says where it is a dispatcher.

        A second call for the same request, as from a retry loop, is served by it too: were it let
        through, a replay would run it.
        """
        waiting = [a for a in self._all() if a.call.name in names and a.where.tool == where.tool]
        for asked in waiting:  # Nothing outranks this, and ranking a hundred calls takes long.
            is_due = asked.claim < EQUAL and where.strand.startswith(asked.where.strand)
            if is_due and not names[asked.call.name] and binding.equals(asked.call.arguments):
                asked.claim = EQUAL
                return asked
        best: tuple[tuple[bool, int, bool], Asked, str | None] | None = None
        for asked in waiting:
            name = asked.call.name
            fit, nest = binding.fit(asked.call.arguments, dispatches=name if names[name] else None)
            rank = (fit > asked.claim, fit, where.strand.startswith(asked.where.strand))
            if fit and (best is None or rank > best[0]):
                best = (rank, asked, nest)
        if best is None:
            return None
        (_, fit, _), asked, nest = best
        asked.claim = max(asked.claim, fit)
        binding.narrow(
            asked.call.arguments, nest, asked.call.name if names[asked.call.name] else None
        )
        return asked

    def as_dispatched(self) -> dict[str, bool]:
        return {asked.call.name: True for asked in self._all()}

    def claim_named(self, name: str, arguments: Any, call_id: str | None = None) -> Asked | None:
        """The same for a tool that is caught by other means, as by a framework's adapter."""
        waiting = [a for a in self._all() if a.call.name == name and a.claim < CONVERTED]
        by_id = [a for a in waiting if call_id and a.call.id == call_id]
        by_arguments = [a for a in waiting if dump_json(a.call.arguments) == arguments]
        asked = next(iter(by_id or by_arguments or waiting), None)
        if asked:
            asked.claim = CONVERTED
        return asked

    def uncontrolled(self) -> list[dict[str, Any]]:
        """The open calls that code which Playhead cannot stop may be serving at this moment."""
        observed, doubtful = (process.handover.get(key, ()) for key in ("observed", "doubtful"))
        return [
            asked.for_guard()
            for asked in self._all()
            if (name := asked.call.name) not in asked.where.served
            and (
                name in doubtful
                or not (asked.claim or (name not in observed and discovery.is_caught(name)))
            )
        ]

    def settle(self, where: Where, url: str, dialect: str, body: bytes) -> None:
        """Before a model call: a result that no known function gave becomes an observed step."""
        answered = []
        for key, asked in list(self._open.items()):
            if asked.claim:
                if asked.where.tool == where.tool:
                    self._open.pop(key, None)
            elif body.rfind((asked.call.id or asked.call.name).encode(errors="replace")) >= 0:
                answered.append((key, asked))
        if not answered:
            return
        self._prompts = self._prompts or dialects.PromptReader()
        request = Request(url=url, body=Body(body), dialect=dialect)
        results = _latest_results(self._prompts.read(request).messages)
        for key, asked in answered:
            call = asked.call
            for result in results:
                if (result.call_id == call.id) if call.id else (result.name == call.name):
                    results.remove(result)
                    if self._open.pop(key, None) and call.name not in asked.where.served:
                        _observe(asked, result)
                    break


def _tell_workers(model: Effect, calls: tuple[ToolCall, ...]) -> None:
    """A call may be handed to another process, where its function is not taken over."""
    handover, run = process.handover, model.where.run
    served_here = {*handover.get("controlled", ())}.difference(handover.get("observed", ()))
    unsure = [call for call in calls if call.name not in served_here | model.where.served]
    if unsure and run.id == handover["run"] and not handover.get("live"):
        from playhead.runtime.guard import is_child

        described = [Asked(call, model).for_guard() for call in unsure]
        run.send({"t": "asked", "by": os.getpid() if is_child() else 0, "calls": described}).wait()


def _latest_results(messages: Any) -> list[ToolResult]:
    """Results turn by turn from the latest, since some servers use the same call id every time."""
    turns: list[list[ToolResult]] = [[]]
    for message in messages:
        if results := [part for part in message.parts if isinstance(part, ToolResult)]:
            turns[-1] += results
        elif turns[-1]:
            turns.append([])
    return [result for turn in reversed(turns) for result in turn]


def _observe(asked: Asked, result: ToolResult) -> None:
    call = asked.call
    discovery.missed(call.name)
    asked.where.run.first_time(f"uncontrolled:{call.name}")
    fields = {
        "kind": "tool",
        "name": call.name,
        "at": asked.at,
        "controlled": False,
        "source": None,
    }
    fields["tool_class"] = process.settings.effects.get(call.name, "unknown")
    arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
    effect = Effect(asked.where, {**fields, **asked.links}, dump_json(tagged(arguments)))
    effect.answer.wait()
    effect.end({"failed": result.is_error}, dump_json(result.text))
    effect.answer.wait()
