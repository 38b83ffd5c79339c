"""Forks an imported trace with no program: a generic loop goes on from the recorded prompt.

It has the trace's tool results and no tools, and it cannot know what the real program would have
done between two calls. So the run is labelled a simulation, in its name and its tags.
"""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace
from itertools import count

from playhead import dialects
from playhead.dialects.providers import dialect_for_model
from playhead.executor import model_client
from playhead.executor.fork import Forked, begin_fork
from playhead.executor.launch import RunIO
from playhead.executor.plan import ForkSpec, plan_fork
from playhead.executor.transcript import Transcript, reused_origin
from playhead.inspector.view import RunView
from playhead.journal.files import new_id
from playhead.model.edits import SetField, SetModel
from playhead.model.errors import PlayheadError
from playhead.model.http import Request
from playhead.model.messages import Message, Reply, ToolCall, ToolResult, ToolSpec
from playhead.model.steps import (
    EXCHANGES,
    TOOLS,
    Exchange,
    Invocation,
    Kind,
    Raised,
    Step,
    asker_of,
    new_step,
    with_detail,
)
from playhead.model.values import as_text, parse_value, plain, tagged
from playhead.replay import outcomes
from playhead.replay.adaptation import adapt, adaptations
from playhead.replay.imported import lacks
from playhead.replay.plan import CalledWith, Plan, Raises, Returns, Says
from playhead.replay.refusals import describe
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

MOST_CALLS = 50
_LABEL = " (simulation)"


def is_simulated(parent: RunView, spec: ForkSpec) -> bool:
    """Return whether this fork is of an imported trace, with no program to start."""
    run = parent.run
    return not (spec.program or run.program) and bool(run.imported or "simulation" in run.tags)


def simulate(workspace: Workspace, parent: RunView, spec: ForkSpec, run_io: RunIO) -> Forked:
    """Fork a trace by asking the model in a loop, and answering its calls from the trace."""
    plan = plan_fork(parent, replace(spec, at=spec.at or "model#1"), load_settings())
    start = _starting_call(parent, plan, spec)
    loop = _Loop(parent, plan, start, run_io)
    with contextlib.closing(begin_fork(workspace, plan, spec, None)) as transcript:
        tags = {**parent.run.tags, "simulation": "true"}
        transcript.note(name=parent.run.name.removesuffix(_LABEL) + _LABEL, tags=tags)
        try:
            ended = loop.run(transcript, one_call=spec.only_step)
        except KeyboardInterrupt:
            ended = Forked(run_id=transcript.run_id, outcome="cancelled")
        except PlayheadError as error:
            ended = Forked(run_id=transcript.run_id, outcome="misuse", report=str(error))
        statuses = {"done": "ok", "misuse": "error", "cancelled": "interrupted"}
        status = "error" if loop.failure else statuses.get(ended.outcome, ended.outcome)
        rewrites = [rewrite.to_json() for rewrite in (*loop.inherited, *plan.rewrites)]
        transcript.note(
            status=status,
            reason=loop.failure or ended.report,
            ended_at=time.time(),
            rewrites=rewrites,
        )
    return ended


def _starting_call(view: RunView, plan: Plan, spec: ForkSpec) -> Step:
    """Return the model call whose prompt the loop starts from."""
    anchor, with_program = (
        plan.anchor,
        f"Or name the program: playhead fork {view.run.id} ... agent.py",
    )
    assert anchor
    if isinstance(plan.edit, CalledWith) or spec.allow or spec.rerun:
        raise PlayheadError("With no program, there is no tool to run.", with_program)
    start = anchor if anchor.kind == "model" else view.by_id.get(asker_of(anchor) or "")
    if start is None:
        raise PlayheadError(
            f"Step {anchor.n} is no model call, and the trace does not say that one asked for it.",
            f"Fork at a model step. {with_program}",
        )
    for part in ("prompt", "history"):
        if part in lacks(start):
            raise PlayheadError(
                f"The trace lacks the {part} of step {start.n}, so there is nothing to go on from.",
                with_program,
            )
    return start


class _Loop:
    """Stands in for the program: asks the model, and answers its tool calls from the trace."""

    def __init__(self, view: RunView, plan: Plan, start: Step, run_io: RunIO) -> None:
        self.failure: str | None = None
        self._adapted: tuple[str, ...] = ()
        self._view, self._plan, self._start, self._run_io = view, plan, start, run_io
        self._unused = [s for s in view.steps[start.n :] if s.kind in TOOLS]
        self.inherited = [r for r in plan.inherited if r.since not in plan.turns_before]
        self._ahead = [r for r in plan.inherited if r.since in plan.turns_before]
        self._turn = start.n - 1 if start is plan.anchor else start.n  # The last step gone by.
        self._prompt = replace(view.asked_prompt(start), stream=False)
        if "tools" in lacks(start) or not self._prompt.tools:
            self._prompt = replace(self._prompt, tools=self._guessed_tools())
        if not isinstance(plan.edit, Says):
            self._addressed(dialects.neutral_request(self._prompt))  # Is there a key?

    def _guessed_tools(self) -> tuple[ToolSpec, ...]:
        known: dict[str, dict[str, object]] = {}
        for step in self._view.model_steps:
            for call in self._view.reply(step).tool_calls:
                names = call.arguments if isinstance(call.arguments, dict) else ()
                known.setdefault(call.name, {}).update({name: {} for name in names})
        if known:
            self._run_io.notify(
                "the trace lacks the tools' definitions, so the model is offered just the names "
                f"and arguments that it used: {', '.join(known)}."
            )
        return tuple(
            ToolSpec(name, "", {"type": "object", "properties": given})
            for name, given in known.items()
        )

    def run(self, transcript: Transcript, *, one_call: bool) -> Forked:
        """Copy the past, and go on until the model calls no tool, fails, or is blocked."""
        self._transcript = transcript
        start, anchor = self._start, self._plan.anchor
        past = self._view.steps[: start.n - (start is anchor)]
        transcript.copy(list(past), {}, time.time())
        asker, reply = (start.id, self._view.reply(start)) if start is not anchor else ("", None)
        for calls in count():
            if reply is not None:
                results = [self._serve(call, asker) for call in reply.tool_calls]
                if blocked := next((step for step in results if step.status == "blocked"), None):
                    report = (
                        "the simulation was blocked: the trace has no result for "
                        f"{describe(blocked)}.\n  To answer it yourself: "
                        f"--stub {blocked.name}=VALUE. To run it, name the program."
                    )
                    return Forked(run_id=transcript.run_id, outcome="blocked", report=report)
                added = (Message("assistant", reply.parts), *map(_result_message, results))
                self._prompt = replace(self._prompt, messages=(*self._prompt.messages, *added))
            if self._run_io.cancel.is_set():
                raise KeyboardInterrupt
            asker, reply = self._ask(first=reply is None)
            self.failure = reply.error or (
                f"It was stopped after {MOST_CALLS} model calls."
                if calls + 1 >= MOST_CALLS
                else None
            )
            if self.failure or one_call or not reply.tool_calls:
                break
        return Forked(run_id=transcript.run_id)

    def _addressed(self, request: Request) -> tuple[Request, dict[str, str]]:
        model = SetModel(self._prompt.model or "")
        edits = [rewrite.edit for rewrite in (*self.inherited, *self._plan.rewrites)]
        for edit in edits:
            request = dialects.rewrite(request, edit) or request
            model = edit if isinstance(edit, SetModel) else model
        if not model.name:
            raise PlayheadError(
                "The trace does not say which model answered.", "Name one with --model."
            )
        usual = self._start.detail.asked.dialect if self._start.kind in EXCHANGES else None
        current = (
            usual
            if usual in ("openai_responses", "anthropic_messages", "gemini")
            else "openai_chat"
        )
        # OpenAI's own models are left to `adapt`, which knows the API that each needs.
        dialect = dialect_for_model(model.name, current)
        if not (model.dialect or dialect == dialect_for_model(model.name, "neutral")):
            model = replace(model, dialect=dialect)
        chosen = [edit.path for edit in edits if isinstance(edit, SetField)]
        return model_client.with_address(adapt(request, model, chosen), model)

    def _ask(self, *, first: bool) -> tuple[str, Reply]:
        asked = dialects.neutral_request(self._prompt)
        step = self._step("model", "", Exchange(asked=asked), self._start if first else None)
        self._take_up_edits(step)
        if first and isinstance(self._plan.edit, Says):
            step = replace(outcomes.saying(step, self._plan.edit.reply), origin="edited")
        else:
            sent, headers = self._addressed(asked)
            response = model_client.send_with_retries(asked, sent, headers)
            if sent.adapted and sent.adapted != self._adapted:
                self._run_io.notify(adaptations(sent))
            self._adapted = sent.adapted
            detail = Exchange(asked=asked, sent=sent, response=response)
            step = with_detail(step, detail, status="ok" if response.status < 400 else "error")
        step = self._keep(step)
        if step.origin == "live" and self._run_io.on_live:
            self._run_io.on_live(step)
        assert step.kind in EXCHANGES and step.detail.response
        return step.id, dialects.read_reply("neutral", step.detail.response)

    def _take_up_edits(self, step: Step) -> None:
        """Let the parent's edits hold that began by the recorded call whose turn this one has."""
        later = (s for s in self._view.model_steps if s.n > self._turn)
        self._turn = next((s.n for s in later if s.parent == self._start.parent), self._turn)
        due = [r for r in self._ahead if self._view.by_id[r.since].n <= self._turn]
        self._ahead = [r for r in self._ahead if r not in due]
        self.inherited += [replace(rewrite, since=step.id) for rewrite in due]

    def _serve(self, call: ToolCall, asker: str) -> Step:
        arguments = (
            call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
        )
        detail = Invocation(asked=tagged(arguments), call_id=call.id, asked_by=asker)
        recorded = self._recorded(call.name, detail)
        step, edit = self._step("tool", call.name, detail, recorded), self._plan.edit
        stub = self._plan.policy.stubs.get(call.name)
        if recorded is self._plan.anchor and isinstance(edit, Returns):
            step = replace(outcomes.returning(step, edit.text, None), origin="edited")
        elif recorded is self._plan.anchor and isinstance(edit, Raises):
            step = replace(outcomes.raising(step, edit.message, None), origin="edited")
        elif recorded and recorded.kind not in EXCHANGES and "result" not in lacks(recorded):
            detail = replace(detail, value=recorded.detail.value)
            step = with_detail(
                step,
                detail,
                status=recorded.status,
                error=recorded.error,
                origin=reused_origin(recorded),
            )
        elif stub is not None:
            step = with_detail(
                step,
                replace(detail, value=tagged(parse_value(stub))),
                status="ok",
                origin="stubbed",
            )
        else:
            step = replace(
                step,
                status="blocked",
                error=Raised(type="playhead:Blocked", message="The trace has no result for it."),
            )
        return self._keep(step)

    def _recorded(self, name: str, call: Invocation) -> Step | None:
        for step in self._unused:
            if step.name == name and step.kind not in EXCHANGES:
                before = step.detail
                same_call = (
                    before.asked_by == call.asked_by
                    and call.call_id
                    and before.call_id == call.call_id
                )
                if same_call or plain(before.asked) == plain(call.asked):
                    self._unused.remove(step)
                    return step
        return None

    def _step(
        self, kind: Kind, name: str, detail: Exchange | Invocation, like: Step | None
    ) -> Step:
        """Return a new step of the simulation.

        The anchor keeps its id, which the rewrites count from.
        """
        step_id = like.id if like and like is self._plan.anchor else new_id()
        return new_step(
            id=step_id,
            parent=self._start.parent,
            kind=kind,
            name=name,
            detail=detail,
            started_at=time.time(),
        )

    def _keep(self, step: Step) -> Step:
        step = replace(step, ended_at=time.time())
        self._transcript.add(step)
        return step


def _result_message(step: Step) -> Message:
    assert step.kind not in EXCHANGES
    text = (
        step.error.message
        if step.error and step.detail.value is None
        else as_text(plain(step.detail.value))
    )
    return Message(
        "tool", (ToolResult(step.detail.call_id, step.name, text, step.status == "error"),)
    )
