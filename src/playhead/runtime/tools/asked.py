"""The tool calls that models have asked for, and whose results they have not yet been sent."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from types import CodeType
from typing import TYPE_CHECKING, Any

from playhead import dialects
from playhead.journal.frames import dump_json
from playhead.model.http import Body, Request
from playhead.model.messages import Reply, ToolCall, ToolResult
from playhead.model.values import tagged
from playhead.runtime.context import Where, contained, process
from playhead.runtime.runs import ActiveRun, now
from playhead.runtime.stack import Callers, is_user_file
from playhead.runtime.step import Effect
from playhead.runtime.tools import discovery
from playhead.runtime.tools.binding import CONVERTED, EQUAL, NO_FIT, Binding
from playhead.runtime.tools.proof import Proof, is_action

if TYPE_CHECKING:
    from playhead.dialects import PromptReader
    from playhead.protocol import BeginFields, Links, ObservedCall
    from playhead.runtime.tools.mentions import Mentions

_NAME = re.compile(rb'"name":\s*"([\w.-]+)"')
_MOST_OPEN = 1024  # A call that is really structured output is never answered.


class Asked:
    """One tool call that a model has asked for."""

    __slots__ = ("at", "by", "call", "claim", "seen_in", "where")

    def __init__(self, call: ToolCall, by: Effect) -> None:
        self.call, self.by, self.where, self.at = call, by.id, by.where, now()
        self.claim = NO_FIT  # How well the best call of a function has fitted so far.
        self.seen_in: dict[str, CodeType] = {}  # Functions that got its values, and made no step.

    @property
    def links(self) -> Links:
        """The fields that link a tool step to the model's call."""
        return {"call_id": self.call.id, "asked_by": self.by}

    def for_guard(self) -> ObservedCall:
        """Return the call as the executor needs it to judge what unseen code may do."""
        name = self.call.name
        effect = process.settings.effects.get(name, "unknown")
        return {"name": name, "arguments": self.call.arguments, "tool_class": effect, **self.links}


def asked_calls(run: ActiveRun) -> AskedCalls:
    """Return the run's open tool calls, creating the collection on first use."""
    if run.asked is None:
        run.asked = AskedCalls()
    return run.asked


class AskedCalls:
    """Matches the functions that the program calls to the tool calls that models have asked for."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, int], Asked] = {}
        self._streams: dict[str, tuple[Effect, Callable[[], Reply]]] = {}
        self._prompts: PromptReader | None = None
        self.mentions: Mentions | None = None  # Set by the first text that names a function.

    @contained
    def streaming(self, model: Effect, chunk: bytes, reply_so_far: Callable[[], Reply]) -> None:
        """Note a chunk of a streamed reply, and take over the tools that it names."""
        self._streams[model.id] = (model, reply_so_far)
        if b"response.created" not in chunk and b"response.in_progress" not in chunk:
            discovery.arm({name.decode() for name in _NAME.findall(chunk)} - model.where.served)

    def replied(self, model: Effect, reply: Reply, callers: Callers) -> None:
        """Note a finished reply's tool calls, and take over the functions that may serve them."""
        self._streams.pop(model.id, None)
        if calls := self._add(model, reply.tool_calls):
            discovery.arm_calls([c for c in calls if c.name not in model.where.served], callers)

    def mentioned(self, model: Effect, callers: Callers, read: Callable[[], Reply]) -> None:
        """Note a reply whose text names something that the user's code knows."""
        if self.mentions is None:
            from playhead.runtime.tools.mentions import Mentions

            self.mentions = self.mentions or Mentions()  # Another thread may have got here first.
        self.mentions.add(model, callers, read)

    def _add(self, model: Effect, calls: tuple[ToolCall, ...]) -> tuple[ToolCall, ...]:
        if discovery.is_older():
            calls = tuple(call for call in calls if not is_action(call))
        for index, call in enumerate(calls):
            self._open.setdefault((model.id, index), Asked(call, model)).call = call
        while len(self._open) > _MOST_OPEN:
            self._open.pop(next(iter(self._open)), None)
        return calls

    def _all(self) -> list[Asked]:
        for model, reply_so_far in list(self._streams.values()):
            self._add(model, reply_so_far().tool_calls)
        return list(self._open.values())

    def claim(self, where: Where, names: Mapping[str, bool], binding: Binding) -> Asked | None:
        """Claim and return the asked call that a function is now serving, or None.

        `names` maps each tool that the function may serve to whether it is that tool's dispatcher.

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

    def claim_handed(
        self,
        where: Where,
        proofs: Mapping[str, Proof],
        binding: Binding,
        label: str,
        code: CodeType,
    ) -> Asked | None:
        """Do the same as `claim`, for a function that counts only if it gets the model's values."""
        from playhead.runtime.tools import holding

        waiting = [a for a in self._all() if a.call.name in proofs and a.where.tool == where.tool]
        waiting.sort(key=lambda a: (a.claim, not where.strand.startswith(a.where.strand)))
        for asked in waiting:
            call, proof = asked.call, proofs[asked.call.name]
            if not isinstance(call.arguments, dict):
                continue
            values = {key: value for key, value in call.arguments.items() if value is not None}
            held = holding.find(binding.arguments, values)
            if held and holding.proves(held, values, proof, call.name, binding.receiver):
                asked.claim = EQUAL
                binding.keep(held, values)
                return asked
            has_all = held and values and len(held.places) == len(values)
            is_namesake = code.co_name == call.name and values.keys() & binding.arguments.keys()
            if (has_all or is_namesake) and not any(map(Callers().include, asked.seen_in.values())):
                asked.seen_in[label] = code
        return None

    def as_dispatched(self) -> dict[str, bool]:
        """Return the open calls' names in the form that `claim` takes for a dispatcher."""
        return {asked.call.name: True for asked in self._all()}

    def claim_named(self, name: str, arguments: Any, call_id: str | None = None) -> Asked | None:
        """Claim and return the asked call for a tool that an adapter or a decorator caught."""
        unclaimed = [a for a in self._all() if a.claim < CONVERTED]
        waiting = [a for a in unclaimed if a.call.name == name]
        actions = [a for a in unclaimed if is_action(a.call)]  # A framework may rename those.
        by_id = [a for a in (*waiting, *actions) if call_id and a.call.id == call_id]
        by_arguments = [a for a in waiting if dump_json(a.call.arguments) == arguments]
        asked = next(iter(by_id or by_arguments or waiting), None)
        if asked:
            asked.claim = CONVERTED
        return asked

    def uncontrolled(self) -> list[ObservedCall]:
        """Return the open calls that may now be running in code that Playhead cannot stop."""
        observed = process.handshake.get("observed", ())
        return [
            asked.for_guard()
            for asked in self._all()
            if (name := asked.call.name) not in asked.where.served
            and not asked.claim
            and (name in observed or not discovery.is_caught(name))
        ]

    def settle(self, where: Where, url: str, dialect: str, body: bytes) -> None:
        """Close the calls that are answered, just before a model call.

        A result in the request that no known function gave becomes an observed step.
        """
        if self.mentions:
            self.mentions.close(where)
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


def _latest_results(messages: Any) -> list[ToolResult]:
    """List the tool results, latest turn first, since some servers reuse one call id."""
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
    asked.where.run.report_once(f"uncontrolled:{call.name}")
    fields: BeginFields = {
        "kind": "tool",
        "name": call.name,
        "at": asked.at,
        "controlled": False,
        "source": None,
    }
    fields["tool_class"] = process.settings.effects.get(call.name, "unknown")
    if len(asked.seen_in) == 1:
        ((label, code),) = asked.seen_in.items()
        # The settings cannot name a nested function. They can name its package.
        if "<" not in label or not is_user_file(code.co_filename):
            fields["extra"] = {"seen_in": label}
            asked.where.run.report_once(f"seen_in:{label} {call.name}")
    arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
    effect = Effect(asked.where, {**fields, **asked.links}, dump_json(tagged(arguments)))
    effect.answer.wait()
    effect.end({"failed": result.is_error}, dump_json(result.text))
    effect.answer.wait()
