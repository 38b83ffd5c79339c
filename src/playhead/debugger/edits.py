"""The commands that edit a stopped call, or the model calls after it."""

from __future__ import annotations

import json
from dataclasses import replace

from playhead.debugger import step_facts
from playhead.debugger.edited_values import as_bad_value, read_arguments
from playhead.debugger.run import DebugRun
from playhead.debugger.state import Command
from playhead.debugger.stops import Stop, Stops, Unconfirmed
from playhead.debugger.time_travel import TimeTravel
from playhead.dialects.providers import dialect_for_model
from playhead.executor.plan import ForkSpec, parse_reply
from playhead.inspector.control import control_advice
from playhead.model import edits
from playhead.model.errors import PlayheadError
from playhead.model.steps import EXCHANGES, TOOLS, Exchange, Step
from playhead.model.values import as_typed, plain
from playhead.replay import outcomes

_STREAMED = ("generator", "async_generator")


class EditCommands:
    """Carries out `modify`, `skip`, `answer`, `retry`, `prompt` and `model`.

    A method that carries out a command returns the message to show, if there is one.
    """

    def __init__(self, stops: Stops, travel: TimeTravel) -> None:
        self._stops, self._travel = stops, travel
        self.made: list[str] = []  # As the flags of a fork that would do the same.

    def draft(self, run: DebugRun, command: Command) -> str:
        """Return the value that a command would change, as text to edit."""
        view, step = run.so_far.view(), self._here(run)[1]
        if command in ("prompt", "model"):
            prompt = step_facts.prompt_at(view, step)
            chosen = [r.edit for r in run.controller.plan.rewrites if r.agent == view.agent(step)]
            systems = [e.text for e in chosen if isinstance(e, edits.SetSystem)]
            models = [e.name for e in chosen if isinstance(e, edits.SetModel)]
            now = [prompt.system, *systems] if command == "prompt" else [prompt.model, *models]
            return now[-1] or ""
        value = (
            step_facts.arguments_of(step)
            if command == "retry"
            else step_facts.result_of(view, step)
        )
        if value is None or isinstance(value, str):
            return value or ""
        return json.dumps(value, ensure_ascii=False, indent=2)

    def modify(self, run: DebugRun, text: str) -> str:
        """Replace the call's result. Rewind to the call if the program has read it already."""
        stop, step = self._here(run)
        if stop.when == "before":
            return self.skip(run, text)
        outcome = self._outcome(run, step, text)
        is_read = step.kind in EXCHANGES or step.detail.form in _STREAMED
        if is_read or step.kind == "process":
            # The program has read it already.
            flags = _outcome_flags(step, text)
            self._travel.again_with(run, replace(outcome, origin="edited"), flags)
            self.made.append(flags)
            return "Starting again from the recording, to give the program that instead."
        if not step.controlled and step.kind not in EXCHANGES:
            steps = run.so_far.view().steps[: step.n - 1]
            before = sum(s.kind in TOOLS and s.name == step.name for s in steps)
            said = as_typed(text)
            edit = edits.ReplaceResult(step.detail.call_id, step.name, said, False, before)
            self._rewrite(run, step, edit)
        run.replace_outcome(step.id, outcome)
        stop.outcome = outcome
        if stop.reason in ("retried", "skipped"):  # What it shows is no longer what came of that.
            stop.reason = "modified"
        self._keep(run, step, _outcome_flags(step, text))
        return "The result is changed." if step.controlled else "The model will be sent that."

    def skip(self, run: DebugRun, text: str) -> str:
        """Give the call this result without running it, and go on."""
        stop, step = self._here(run)
        if stop.when == "after":
            raise PlayheadError(
                "This call has been made already.",
                f"Modify its result, or stop earlier next time: break before {_spec(step)}",
            )
        stop.outcome = self._outcome(run, step, text)
        self._keep(run, step, _outcome_flags(step, text))
        self._stops.leave()
        return ""

    def answer(self, line: str) -> None:
        """Give a line to a program that waits for input, and go on."""
        stop = self._stops.held()
        step = stop.call.step
        if step.kind != "input":
            raise PlayheadError("The program is not waiting for input.")
        value = line if step.name == "input" else line + "\n"
        stop.outcome = replace(step, status="ok", detail=replace(step.detail, value=value))
        self._stops.leave()

    def retry(self, run: DebugRun, text: str, confirmed: bool) -> str:
        """Run a tool again with the changed arguments in `text`, or ask a model again."""
        stop, step = self._here(run)
        if step.kind == "model" and stop.when == "after":
            self._travel.ask_again(run)
            return "Starting again from the recording, to ask the model again."
        if step.kind == "process":
            raise PlayheadError(
                "A process cannot be run again here.", "Modify its result, or fork with --args."
            )
        if step.kind not in TOOLS:
            raise PlayheadError("This call has not been made yet.", "Go on, and it will be.")
        if not step.controlled:
            advice = control_advice(step.name)
            raise PlayheadError(f"{step.name} was only observed, so it cannot be called.", advice)
        _require_editable(step)
        if step.detail.form in _STREAMED:
            raise PlayheadError(f"{step.name} is a generator, and the program has read its items.")
        changes = read_arguments(text, step, step_facts.prompt_at(run.so_far.view(), step))
        has_run = step.id in run.ran or "recorded" in (stop.origin, step.origin)
        if has_run and step.detail.tool_class == "write" and not confirmed:
            raise Unconfirmed(f"{step.name} is declared write, and has run once. Run it again?")
        earlier = (step.detail.sent or {}).items()
        stop.arguments = {k: v for k, v in earlier if step.detail.asked.get(k) != v} | changes
        stop.outcome = None
        typed = json.dumps(plain(stop.arguments), ensure_ascii=False)
        self._keep(run, step, _flags(ForkSpec(at=str(step.n), args=typed)))
        self._stops.leave()
        return ""

    def set_system(self, run: DebugRun, text: str) -> str:
        """Replace this agent's system prompt from here on."""
        step = self._here(run)[1]
        if not text.strip():
            raise PlayheadError("The system prompt is empty.", "Give its text.")
        self._rewrite(run, step, edits.SetSystem(text))
        self._keep(run, step, _flags(ForkSpec(system=text)))
        return "The system prompt is changed from here on."

    def set_model(self, run: DebugRun, text: str) -> str:
        """Replace this agent's model from here on."""
        step, name = self._here(run)[1], text.strip()
        if len(name.split()) != 1:
            raise PlayheadError("A model's name is one word.", "As in: model gpt-6-luna")
        detail = _model_for(run, step).detail
        assert isinstance(detail, Exchange)
        if dialect_for_model(name, detail.asked.dialect or "") != detail.asked.dialect:
            from playhead.executor import model_client

            # Raises if its key is missing.
            model_client.prepared(detail.asked, edits.SetModel(name))
        self._rewrite(run, step, edits.SetModel(name))
        self._keep(run, step, _flags(ForkSpec(model=name)))
        return f"The model is {name} from here on."

    def _here(self, run: DebugRun) -> tuple[Stop, Step]:
        stop = self._stops.held()
        return stop, run.so_far.view().by_id[stop.call.step.id]

    def _outcome(self, run: DebugRun, step: Step, text: str) -> Step:
        view = run.so_far.view()
        _require_editable(step)
        known = (step, *reversed(view.steps), *run.controller.plan.tape.steps)
        like = next((s for s in known if s.name == step.name and s.status == "ok"), step)
        with as_bad_value():
            if step.kind == "model":
                outcome = outcomes.saying(step, parse_reply(text, view.name(step)))
            else:
                outcome = outcomes.returning(step, text, like)
        return replace(outcome, error=None)

    def _rewrite(self, run: DebugRun, step: Step, edit: edits.RequestEdit) -> None:
        view, model = run.so_far.view(), _model_for(run, step)
        system = view.asked_prompt(model).system
        rewrite = edits.Rewrite(edit=edit, since=step.id, agent=view.agent(model), system=system)
        with run.controller.lock:
            run.controller.plan = replace(
                run.controller.plan, rewrites=(*run.controller.plan.rewrites, rewrite)
            )

    def _keep(self, run: DebugRun, step: Step, flags: str) -> None:
        self.made.append(flags)
        run.is_changed = True
        run.controller.go_live(step)
        with run.controller.lock:
            run.edits.append(flags)
            run.save_changes()


def _model_for(run: DebugRun, step: Step) -> Step:
    model = step_facts.model_for(run.so_far.view(), step)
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
    if step.kind == "model":
        return "model"
    if step.kind == "process":
        return f"process:{step.name}"
    return f"tool:{step.name}"
