"""The commands that change a held call, or the model calls after it."""

from __future__ import annotations

import json
from dataclasses import replace

from playhead.dialects.choosing import dialect_for_model
from playhead.executor.debugging import facts, starts
from playhead.executor.debugging.shapes import Command
from playhead.executor.debugging.stepping import Stepping
from playhead.executor.debugging.stops import Stop, Stops, Unconfirmed
from playhead.executor.debugging.travel import Travel
from playhead.executor.debugging.values import as_bad_value, read_arguments, require_well_formed
from playhead.executor.planning import parse_reply
from playhead.executor.spec import ForkSpec
from playhead.inspector.control import control_advice
from playhead.model import edits
from playhead.model.errors import PlayheadError
from playhead.model.steps import TOOLS, Exchange, Invocation, Step
from playhead.model.values import as_typed, plain
from playhead.replay import outcomes

_STREAMED = ("generator", "async_generator")


class Changes:
    def __init__(self, stops: Stops, travel: Travel) -> None:
        self._stops, self._travel = stops, travel
        self.made: list[str] = []  # As the flags of a fork that would do the same.

    def draft(self, start: Stepping, command: Command) -> str:
        view, step = start.so_far.view(), self._here(start)[1]
        if command in ("prompt", "model"):
            prompt = facts.prompt_at(view, step)
            chosen = [r.edit for r in start.plan.rewrites if r.agent == view.agent(step)]
            systems = [e.text for e in chosen if isinstance(e, edits.SetSystem)]
            models = [e.name for e in chosen if isinstance(e, edits.SetModel)]
            now = [prompt.system, *systems] if command == "prompt" else [prompt.model, *models]
            return now[-1] or ""
        value = facts.arguments_of(step) if command == "retry" else facts.result_of(view, step)
        if value is None or isinstance(value, str):
            return value or ""
        return json.dumps(value, ensure_ascii=False, indent=2)

    def modify(self, start: Stepping, text: str) -> str:
        stop, step = self._here(start)
        if stop.when == "before":
            return self.skip(start, text)
        outcome = self._outcome(start, step, text)
        is_read = isinstance(step.detail, Exchange) or step.detail.form in _STREAMED
        if is_read or step.kind == "process":
            # The program has read it already.
            flags = _outcome_flags(step, text)
            self._travel.again_with(start, replace(outcome, origin="edited"), flags)
            self.made.append(flags)
            return "Starting again from the recording, to give the program that instead."
        if not step.controlled and isinstance(step.detail, Invocation):
            steps = start.so_far.view().steps[: step.n - 1]
            before = sum(s.kind in TOOLS and s.name == step.name for s in steps)
            said = as_typed(text)
            edit = edits.ReplaceResult(step.detail.call_id, step.name, said, False, before)
            self._rewrite(start, step, edit)
        start.amend(stop, outcome)
        self._keep(start, step, _outcome_flags(step, text))
        return "The result is changed." if step.controlled else "The model will be sent that."

    def skip(self, start: Stepping, text: str) -> str:
        stop, step = self._here(start)
        if stop.when == "after":
            raise PlayheadError(
                "This call has been made already.",
                f"Modify its result, or stop earlier next time: break before {_spec(step)}",
            )
        stop.outcome = self._outcome(start, step, text)
        self._keep(start, step, _outcome_flags(step, text))
        self._stops.leave()
        return ""

    def answer(self, line: str) -> None:
        stop = self._stops.held()
        step = stop.call.step
        if step.kind != "input" or not isinstance(step.detail, Invocation):
            raise PlayheadError("The program is not waiting for input.")
        value = line if step.name == "input" else line + "\n"
        stop.outcome = replace(step, status="ok", detail=replace(step.detail, value=value))
        self._stops.leave()

    def retry(self, start: Stepping, text: str, confirmed: bool) -> str:
        stop, step = self._here(start)
        if step.kind == "model" and stop.when == "after":
            self._travel.ask_again(start)
            return "Starting again from the recording, to ask the model again."
        if step.kind == "process":
            raise PlayheadError(
                "A process cannot be run again here.", "Modify its result, or fork with --args."
            )
        if step.kind not in TOOLS or not isinstance(step.detail, Invocation):
            raise PlayheadError("This call has not been made yet.", "Go on, and it will be.")
        if not step.controlled:
            advice = control_advice(step.name)
            raise PlayheadError(f"{step.name} was only observed, so it cannot be called.", advice)
        _require_editable(step)
        if step.detail.form in _STREAMED:
            raise PlayheadError(f"{step.name} is a generator, and the program has read its items.")
        changes = read_arguments(text, step, facts.prompt_at(start.so_far.view(), step))
        has_run = step.id in start.ran or "recorded" in (stop.origin, step.origin)
        if has_run and step.detail.tool_class == "write" and not confirmed:
            raise Unconfirmed(f"{step.name} is declared write, and has run once. Run it again?")
        earlier = (step.detail.sent or {}).items()
        stop.arguments = {k: v for k, v in earlier if step.detail.asked.get(k) != v} | changes
        stop.outcome = None
        typed = json.dumps(plain(stop.arguments), ensure_ascii=False)
        self._keep(start, step, _flags(ForkSpec(at=str(step.n), args=typed)))
        self._stops.leave()
        return ""

    def set_system(self, start: Stepping, text: str) -> str:
        step = self._here(start)[1]
        if not text.strip():
            raise PlayheadError("The system prompt is empty.", "Give its text.")
        self._rewrite(start, step, edits.SetSystem(text))
        self._keep(start, step, _flags(ForkSpec(system=text)))
        return "The system prompt is changed from here on."

    def set_model(self, start: Stepping, text: str) -> str:
        step, name = self._here(start)[1], text.strip()
        if len(name.split()) != 1:
            raise PlayheadError("A model's name is one word.", "As in: model gpt-4o-mini")
        detail = _model_for(start, step).detail
        assert isinstance(detail, Exchange)
        if dialect_for_model(name, detail.asked.dialect or "") != detail.asked.dialect:
            from playhead.executor import provider

            provider.prepared(detail.asked, edits.SetModel(name))  # Raises if its key is missing.
        self._rewrite(start, step, edits.SetModel(name))
        self._keep(start, step, _flags(ForkSpec(model=name)))
        return f"The model is {name} from here on."

    def _here(self, start: Stepping) -> tuple[Stop, Step]:
        stop = self._stops.held()
        return stop, start.so_far.view().by_id[stop.call.step.id]

    def _outcome(self, start: Stepping, step: Step, text: str) -> Step:
        view = start.so_far.view()
        require_well_formed(text, facts.result_of(view, step))
        _require_editable(step)
        known = (step, *reversed(view.steps), *start.plan.tape.steps)
        like = next((s for s in known if s.name == step.name and s.status == "ok"), step)
        with as_bad_value():
            if step.kind == "model":
                outcome = outcomes.saying(step, parse_reply(text, view.name(step)))
            else:
                outcome = outcomes.returning(step, text, like)
        return replace(outcome, error=None)

    def _rewrite(self, start: Stepping, step: Step, edit: edits.RequestEdit) -> None:
        view, model = start.so_far.view(), _model_for(start, step)
        system = view.asked_prompt(model).system
        rewrite = edits.Rewrite(edit=edit, since=step.id, agent=view.agent(model), system=system)
        with start.lock:
            start.plan = replace(start.plan, rewrites=(*start.plan.rewrites, rewrite))

    def _keep(self, start: Stepping, step: Step, flags: str) -> None:
        self.made.append(flags)
        start.is_changed = True
        start.go_live(step)
        with start.lock:
            start.edits.append(flags)
            starts.save_changes(start)


def _model_for(start: Stepping, step: Step) -> Step:
    model = facts.model_for(start.so_far.view(), step)
    if model is None:
        raise PlayheadError("No model has been called yet.", "Stop at one: break before model")
    return model


def _require_editable(step: Step) -> None:
    if step.extra.get("entered") and not step.extra.get("watched"):
        raise PlayheadError(
            f"{step.name} leads to another agent, and nothing can be put in its place.",
            "Go to the model call that asked for it, and modify its reply.",
        )


def _outcome_flags(step: Step, text: str) -> str:
    spec = ForkSpec(at=str(step.n))
    return _flags(replace(spec, reply=text) if step.kind == "model" else replace(spec, result=text))


def _flags(spec: ForkSpec) -> str:
    return " ".join(spec.flags())


def _spec(step: Step) -> str:
    return (
        "model"
        if step.kind == "model"
        else f"{'process' if step.kind == 'process' else 'tool'}:{step.name}"
    )
