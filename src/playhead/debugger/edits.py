"""The commands that change a held call, or the model calls after it."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from playhead.debugger import state
from playhead.debugger.run import DebugRun
from playhead.debugger.state import Command
from playhead.debugger.stops import Stop, Stops, Unconfirmed
from playhead.debugger.travel import Travel
from playhead.dialects.choosing import dialect_for_model
from playhead.executor.plan import ForkSpec, parse_reply
from playhead.inspector.control import control_advice
from playhead.model import edits
from playhead.model.errors import PlayheadError
from playhead.model.messages import Prompt
from playhead.model.steps import TOOLS, Exchange, Invocation, Step
from playhead.model.values import as_typed, parse_value, plain
from playhead.replay import outcomes
from playhead.replay.outcomes import shaped_like

_STREAMED = ("generator", "async_generator")


class Changes:
    def __init__(self, stops: Stops, travel: Travel) -> None:
        self._stops, self._travel = stops, travel
        self.made: list[str] = []  # As the flags of a fork that would do the same.

    def draft(self, run: DebugRun, command: Command) -> str:
        view, step = run.so_far.view(), self._here(run)[1]
        if command in ("prompt", "model"):
            prompt = state.prompt_at(view, step)
            chosen = [r.edit for r in run.controller.plan.rewrites if r.agent == view.agent(step)]
            systems = [e.text for e in chosen if isinstance(e, edits.SetSystem)]
            models = [e.name for e in chosen if isinstance(e, edits.SetModel)]
            now = [prompt.system, *systems] if command == "prompt" else [prompt.model, *models]
            return now[-1] or ""
        value = state.arguments_of(step) if command == "retry" else state.result_of(view, step)
        if value is None or isinstance(value, str):
            return value or ""
        return json.dumps(value, ensure_ascii=False, indent=2)

    def modify(self, run: DebugRun, text: str) -> str:
        stop, step = self._here(run)
        if stop.when == "before":
            return self.skip(run, text)
        outcome = self._outcome(run, step, text)
        is_read = isinstance(step.detail, Exchange) or step.detail.form in _STREAMED
        if is_read or step.kind == "process":
            # The program has read it already.
            flags = _outcome_flags(step, text)
            self._travel.again_with(run, replace(outcome, origin="edited"), flags)
            self.made.append(flags)
            return "Starting again from the recording, to give the program that instead."
        if not step.controlled and isinstance(step.detail, Invocation):
            steps = run.so_far.view().steps[: step.n - 1]
            before = sum(s.kind in TOOLS and s.name == step.name for s in steps)
            said = as_typed(text)
            edit = edits.ReplaceResult(step.detail.call_id, step.name, said, False, before)
            self._rewrite(run, step, edit)
        run.replace_outcome(step.id, outcome)
        stop.outcome = outcome
        self._keep(run, step, _outcome_flags(step, text))
        return "The result is changed." if step.controlled else "The model will be sent that."

    def skip(self, run: DebugRun, text: str) -> str:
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
        stop = self._stops.held()
        step = stop.call.step
        if step.kind != "input" or not isinstance(step.detail, Invocation):
            raise PlayheadError("The program is not waiting for input.")
        value = line if step.name == "input" else line + "\n"
        stop.outcome = replace(step, status="ok", detail=replace(step.detail, value=value))
        self._stops.leave()

    def retry(self, run: DebugRun, text: str, confirmed: bool) -> str:
        stop, step = self._here(run)
        if step.kind == "model" and stop.when == "after":
            self._travel.ask_again(run)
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
        changes = read_arguments(text, step, state.prompt_at(run.so_far.view(), step))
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
        step = self._here(run)[1]
        if not text.strip():
            raise PlayheadError("The system prompt is empty.", "Give its text.")
        self._rewrite(run, step, edits.SetSystem(text))
        self._keep(run, step, _flags(ForkSpec(system=text)))
        return "The system prompt is changed from here on."

    def set_model(self, run: DebugRun, text: str) -> str:
        step, name = self._here(run)[1], text.strip()
        if len(name.split()) != 1:
            raise PlayheadError("A model's name is one word.", "As in: model gpt-4o-mini")
        detail = _model_for(run, step).detail
        assert isinstance(detail, Exchange)
        if dialect_for_model(name, detail.asked.dialect or "") != detail.asked.dialect:
            from playhead.executor import model_client

            model_client.prepared(
                detail.asked, edits.SetModel(name)
            )  # Raises if its key is missing.
        self._rewrite(run, step, edits.SetModel(name))
        self._keep(run, step, _flags(ForkSpec(model=name)))
        return f"The model is {name} from here on."

    def _here(self, run: DebugRun) -> tuple[Stop, Step]:
        stop = self._stops.held()
        return stop, run.so_far.view().by_id[stop.call.step.id]

    def _outcome(self, run: DebugRun, step: Step, text: str) -> Step:
        view = run.so_far.view()
        require_well_formed(text, state.result_of(view, step))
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
    model = state.model_for(run.so_far.view(), step)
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


# Reads what the user types at a stop. A slip is explained here, before the program sees it.

_NEXT_PAIR = re.compile(r"[,\s]+(?=[^\W\d]\w*=)")
_KINDS = (
    (bool, "true or false"),
    (int | float, "a number"),
    (str, "text"),
    (list, "a list"),
    (dict, "an object"),
)


class BadValue(PlayheadError):
    """The command fits the stop, but its value does not. Another value may."""


@contextlib.contextmanager
def as_bad_value() -> Iterator[None]:
    try:
        yield
    except PlayheadError as error:
        raise BadValue(error.message, error.hint) from None


def require_well_formed(text: str, before: Any) -> None:
    """What begins like JSON, where JSON was, and does not parse is a slip rather than text."""
    was_text = isinstance(before, str) and not isinstance(parse_value(before), dict | list)
    if text.lstrip().startswith(("{", "[")) and not (was_text and before):
        try:
            json.loads(text)
        except (ValueError, RecursionError) as error:
            raise BadValue(
                f"That is not valid JSON: {error}.",
                "Names and text take double quotes. To give it as text, put all of it in quotes.",
            ) from None


def read_arguments(text: str, step: Step, prompt: Prompt) -> dict[str, Any]:
    """The changes, as stored values: from a JSON object, or from `NAME=VALUE` pairs."""
    assert isinstance(step.detail, Invocation)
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
    require_well_formed(text, None)
    if isinstance(whole := parse_value(text), dict):
        return whole
    pairs = [pair.partition("=") for pair in _NEXT_PAIR.split(text) if pair]
    if not all(name.strip().isidentifier() and equals for name, equals, _ in pairs):
        raise BadValue(
            "Arguments are a JSON object, or NAME=VALUE.", 'As in: {"amount": 5}, or: amount=5'
        )
    return {name.strip(): _value(text.strip(), now.get(name.strip())) for name, _, text in pairs}


def _value(text: str, before: Any) -> Any:
    value = parse_value(text)
    return text if isinstance(before, str) and not isinstance(value, str) else value


def _offered(tool: str, prompt: Prompt) -> list[str]:
    schemas = (spec.parameters for spec in prompt.tools if spec.name == tool)
    return [name for s in schemas if isinstance(s, dict) for name in s.get("properties") or ()]


def _kind(value: Any) -> str | None:
    return next((name for kind, name in _KINDS if isinstance(value, kind)), None)
