"""Follows the conversations of a proxied program: its tools' calls, and its sub-agents.

A tool's step begins when a reply asks for it, and ends when a request has its result.
"""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from playhead import dialects
from playhead.journal.frames import dump_json
from playhead.model.http import Body, Request
from playhead.model.messages import Prompt, Reply, Text, ToolCall, ToolResult
from playhead.model.values import as_text, parse_value, plain, strings_in, tagged
from playhead.runtime import reach
from playhead.runtime.context import Where, contained, process
from playhead.runtime.proxied.results import Given, GivenResults, Turn, last_turn
from playhead.runtime.runs import ActiveRun
from playhead.runtime.step import Effect
from playhead.workspace import tool_marks

if TYPE_CHECKING:
    from playhead.protocol import BeginFields, EndFields

_SHORTEST_TASK = 8
_AGENT_NAMES = ("subagent_type", "agent_name", "agent_type", "agent")
_runs: dict[str, Conversations] = {}


class _Call:
    """One call that a reply has asked for."""

    def __init__(self, call: ToolCall, effect: Effect, asker: Conversation) -> None:
        self.call, self.effect, self.asker = call, effect, asker
        self.inside = effect.where._replace(step=effect.id, tool=effect.id)
        self.started: list[Conversation] = []

    @property
    def texts(self) -> list[str]:
        """The arguments that are long enough to be a task."""
        found = strings_in(self.call.arguments)
        return [text.strip() for text in found if len(text.strip()) >= _SHORTEST_TASK]


class Conversation:
    """A history that the program sends again and again, and the place of its steps."""

    def __init__(self, where: Where, span: Effect | None = None) -> None:
        self.where, self.span = where, span
        self.open: list[_Call] = []
        self.awaits_reply = False  # Its last call has failed.

    def end(self) -> None:
        if self.span:
            self.span.end({})


class Exchanged:
    """A model call under way. `body` is its request, with the results that the model is to get."""

    def __init__(self, conversation: Conversation, body: bytes, forced_tool: str | None) -> None:
        self.conversation, self.body, self.forced_tool = conversation, body, forced_tool


def conversations(run: ActiveRun) -> Conversations:
    """Return the conversations of a run."""
    return _runs.get(run.id) or _runs.setdefault(run.id, Conversations(run))


class Conversations:
    """The conversations of one run. Its methods are called from the threads of the proxy."""

    def __init__(self, run: ActiveRun) -> None:
        self._run, self._lock = run, threading.RLock()
        self._prompts, self._given = dialects.PromptReader(), GivenResults()
        self._by_opening: dict[object, Conversation] = {}
        self._calls: list[_Call] = []  # The latest last.
        self._open: list[_Call] = []
        self._under_way: set[Exchanged] = set()
        self._is_marked = False
        self._watched: set[str] = set()
        run.unfinished["conversations"] = self.finish

    def place_of(self, where: Where) -> Where:
        """Return the place of an HTTP call: inside the latest tool that is running, if any."""
        latest = self._open[-1:]
        return latest[0].inside._replace(strand=where.strand) if latest else where

    def asking(self, where: Where, url: str, dialect: str, body: bytes) -> Exchanged:
        """End the calls whose results a request has, and find the conversation that it is in."""
        with self._lock:
            prompt = self._prompts.read(Request(url=url, body=Body(body), dialect=dialect))
            turn, opening = last_turn(prompt.messages), _opening(where, prompt)
            known = self._by_opening.get(opening)
            answered = self._answered(turn, known)
            conversation = answered[0][0].asker if answered else known
            is_first = not (turn.results or any(m.role == "assistant" for m in prompt.messages))
            # A sub-agent's first call may be tried again. Any other may be a new sub-agent's.
            if conversation is None or (is_first and not conversation.awaits_reply):
                conversation = self._begin_conversation(where, prompt)
            self._by_opening[opening] = conversation
            if prompt.tools and not self._open:
                self.watch(where)
            # A request with neither may be a copy of the conversation, as for a summary of it.
            passed = (each for each in conversation.open if answered or each.call in turn.calls)
            dropped = [(each, None) for each in passed]
        for call, result in (*answered, *dropped):
            self._end(call, result)
        with self._lock:
            exchanged = Exchanged(
                conversation, self._given.put_into(dialect, body), prompt.forced_tool
            )
            if prompt.tools:
                self._under_way.add(exchanged)
            self._mark()
        return exchanged

    def watch(self, where: Where, agents: Sequence[str] = ()) -> None:
        """Watch the files that tools may change. Changes up to now are those of ordinary code."""
        for directory in {".", *tool_marks.read(process.handshake, "directories")} - self._watched:
            self._watched.add(directory)
            reach.watch(where, directory, agents=agents)
        if self._run.keeper:
            self._run.keeper.look()

    def _answered(self, turn: Turn, known: Conversation | None) -> list[tuple[_Call, ToolResult]]:
        found = []
        for by_name in (False, True):
            for call in sorted(self._open, key=lambda each: each.asker is not known):
                is_due = call in call.asker.open and (call.asker is known or not by_name)
                if is_due and (result := turn.take(call.call, by_name=by_name)):
                    call.asker.open.remove(call)
                    found.append((call, result))
        return found

    def _begin_conversation(self, where: Where, prompt: Prompt) -> Conversation:
        """Begin a conversation. It is a sub-agent's if a call's argument is its task.

        A call that has ended may have left its sub-agent to start in the background.
        """
        said = _said_first(prompt)
        tasks = [
            (len(text), not call.started, -n, call)
            for n, call in enumerate(self._calls)
            for text in call.texts
            if any(text == each or (call in self._open and text in each) for each in said)
        ]
        if not tasks:
            return Conversation(where)
        call = max(tasks, key=lambda task: task[:3])[-1]
        if not prompt.tools:
            return Conversation(call.inside)
        named = call.call.arguments if isinstance(call.call.arguments, dict) else {}
        name = next((named[key] for key in _AGENT_NAMES if key in named), call.call.name)
        span = Effect(call.inside, {"kind": "agent", "name": as_text(name), "source": None})
        span.answer.wait()
        call.started.append(Conversation(call.inside._replace(step=span.id), span))
        return call.started[-1]

    @contained
    def replied(self, exchanged: Exchanged, model_id: str, reply: Reply) -> None:
        """Begin a step for each call that a reply asks for. This waits for the executor."""
        served = tool_marks.read(process.handshake, "served") if reply.tool_calls else ()
        for call in reply.tool_calls:
            if call.name != exchanged.forced_tool and call.name not in served:
                self._begin(call, model_id, exchanged.conversation)
        exchanged.conversation.awaits_reply = reply.finish in (None, "error")
        if reply.finish == "stop":
            exchanged.conversation.end()
        with self._lock:
            self._under_way.discard(exchanged)
            self._mark()

    def _begin(self, call: ToolCall, model_id: str, asker: Conversation) -> None:
        effect = process.settings.effects.get(call.name, "unknown")
        fields: BeginFields = {
            "kind": "tool",
            "name": call.name,
            "tool_class": "read" if effect == "retrieval" else effect,
            "call_id": call.id,
            "asked_by": model_id,
            "source": None,
            "extra": {"unskippable": True},
        }
        named = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
        arguments = dump_json(tagged(named))
        begun = _Call(call, Effect(asker.where, fields, arguments), asker)
        begun.effect.answer.wait()
        with self._lock:
            if keeper := self._run.keeper:
                keeper.begun(begun.effect.id, asker.where.tool, is_late=True, naming=arguments)
            self._calls = [*self._calls[-63:], begun]
            self._open.append(begun)
            asker.open.append(begun)

    def _end(self, call: _Call, result: ToolResult | None) -> None:
        """End a call's step. With no result, the program has gone on or ended without it."""
        with self._lock:
            if call not in self._open:
                return
            for each in (self._open, call.asker.open):
                with contextlib.suppress(ValueError):
                    each.remove(call)
        for inner in call.started if result else ():
            # A sub-agent may hand in its answer by a call, which then has no result of its own.
            for last in inner.open[:]:
                if result and any(_holds(result.text, text) for text in last.texts):
                    self._end(last, None)
                    inner.end()
        effect, keeper = call.effect, self._run.keeper
        fields: EndFields = {"extra": keeper.ended(effect.id) if keeper else {}}
        if result is None:
            fields["extra"]["unanswered"] = True
        elif result.is_error:
            fields["failed"] = True
        effect.end(fields, dump_json(result and _value(result)))
        effect.answer.wait()
        if result:
            with self._lock:
                self._given.add(_given(effect, result))

    def _mark(self) -> None:
        """Tell each Python that starts whether it is part of a tool, and so is to make no steps."""
        is_busy = bool(self._open or self._under_way)
        if is_busy and not self._is_marked:
            tool_marks.add(process.handshake, "running", self._run.id)
        elif self._is_marked and not is_busy:
            tool_marks.clear(process.handshake, "running")
        self._is_marked = is_busy

    def finish(self) -> None:
        """End the steps that are still open when the program has ended."""
        for call in self._open[::-1]:
            self._end(call, None)
        for conversation in self._by_opening.values():
            conversation.end()


def _given(effect: Effect, real: ToolResult) -> Given:
    """Return what the model is to get of a call that has ended."""
    said, payload = effect.answer.record, effect.answer.payload
    value = plain(json.loads(payload)) if said["do"] == "give" and payload else None
    is_edit = bool(said.get("is_edit") or said.get("amend"))
    if error := said["do"] == "give" and said.get("error"):
        return Given(real, error["message"], True, is_edit)
    if value is None:
        return Given(real, real.text, real.is_error, False)
    text = (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    )
    return Given(real, text, bool(said.get("failed")), is_edit)


def _value(result: ToolResult) -> Any:
    """Return a result as an object if its text is exactly that of one, as Gemini's are."""
    value = parse_value(result.text) if result.text.startswith("{") else None
    is_exact = value and json.dumps(value, ensure_ascii=False, sort_keys=True) == result.text
    return tagged(value) if is_exact else result.text


def _opening(where: Where, prompt: Prompt) -> object:
    return where.strand, bool(prompt.tools), *_said_first(prompt)


def _said_first(prompt: Prompt) -> list[str]:
    """Return the texts that the user's side has sent before the first reply."""
    said = []
    for message in prompt.messages:
        if message.role == "assistant":
            break
        if message.role == "user":
            said += [part.text.strip() for part in message.parts if isinstance(part, Text)]
    return said


def _holds(result: str, text: str) -> bool:
    return text in result or json.dumps(text, ensure_ascii=False)[1:-1] in result
