"""Declares a fork's flags, and parses them into a plan and a policy.

An edit that does not fit is refused.

A new edit is a field of `ForkSpec`. The command line, the Python API, a job's JSON, `--sweep` and
`--baseline` follow from that field.
"""

from __future__ import annotations

import ast
import json
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from playhead import dialects
from playhead.dialects.providers import parse_dialect
from playhead.inspector.context_edits import context_edits, losing_agents_start, require_found
from playhead.inspector.control import control_advice, seen_in, uncontrolled_tools
from playhead.inspector.view import RunView
from playhead.journal.files import new_id
from playhead.model import edits
from playhead.model.errors import PlayheadError
from playhead.model.messages import Part, Reply, Text, ToolCall
from playhead.model.paths import parse_path
from playhead.model.steps import (
    EXCHANGES,
    TOOLS,
    Step,
    asker_of,
    is_embedding,
    is_proxied,
    is_unskippable,
    value_of,
)
from playhead.model.values import as_text, as_typed, parse_pair, parse_typed, parse_value
from playhead.replay import outcomes
from playhead.replay.forms import Forms
from playhead.replay.outcomes import shaped_like
from playhead.replay.plan import CalledWith, Plan, Raises, Returns, Says, SetsState, StepEdit
from playhead.replay.policy import SANDBOX, Condition, Permit, Policy, targets
from playhead.replay.requests import is_for_embeddings
from playhead.replay.tape import Tape
from playhead.workspace.settings import Settings


def tape_of(view: RunView, settings: Settings) -> Tape:
    """Return the run's recorded calls, ready to be matched with new ones."""
    return Tape(view.recording, Forms(settings.texts("volatile"), settings.texts("volatile_text")))


def plan_fork(view: RunView, spec: ForkSpec, settings: Settings) -> Plan:
    """Return the plan for a fork. Raises PlayheadError if an edit does not fit its step."""
    policy = parse_policy((*settings.permits, *spec.allow), spec.rerun, spec.stub)
    for name in policy.stubs.keys() & set(uncontrolled_tools(view.steps)):
        raise PlayheadError(
            f"{name} was only observed, so --stub cannot keep it from running.",
            control_advice(name, seen_in(view.steps, name)),
        )
    for name, text in policy.stubs.items():
        like = next((s for s in view.steps if name in targets(s) and s.status == "ok"), None)
        outcomes.typed_result(text, name, like)  # Raises now, and not at the call.
    request_edits = list(_request_edits(view, spec))
    passages = (spec.drop, spec.replace, spec.restore)
    anchor = _anchor(view, spec, has_request_edits=bool(request_edits or any(passages)))
    others = (spec.input, spec.state, request_edits, spec.drop, spec.replace)
    if spec.restore and not (spec.at or any(others)):
        anchor = losing_agents_start(view, spec.restore[0]) or anchor
    tape = tape_of(view, settings)
    if anchor is None:
        return Plan(
            tape=tape, is_fork=True, inherited=view.run.rewrites, keeps_edits=True, policy=policy
        )
    edit = _step_edit(view, spec, anchor)
    request_edits += _message_edits(view, spec, anchor)
    is_as_recorded = not (edit or request_edits or spec.restore or spec.rerun or spec.program)
    request_edits += context_edits(view, anchor, *passages)
    if is_as_recorded:  # Otherwise a passage may be a new one, and the fork's end tells.
        require_found(view, anchor, request_edits)
    return Plan(
        tape=tape,
        is_fork=True,
        anchor=anchor,
        edit=edit,
        inherited=view.run.rewrites,
        keeps_edits=True,
        rewrites=tuple(_rewrites(view, anchor, request_edits)),
        policy=policy,
        drops_thinking=spec.drop_thinking,
    )


def _anchor(view: RunView, spec: ForkSpec, *, has_request_edits: bool) -> Step | None:
    """Return the step at which the fork starts, or None if it starts at the first difference."""
    given = [name for name in _FITS if spec.values(name)]
    if len(given) > 1:
        raise PlayheadError(
            f"--{given[0]} and --{given[1]} both change the step itself.",
            "Make one change, then fork that fork.",
        )
    if spec.at is None:
        if given == ["state"]:
            return view.step("state")
        if given and given != ["input"]:
            raise PlayheadError(
                f"--{given[0]} needs to know which step to change.",
                f"Add --at STEP. To see the steps: playhead show {view.run.id}",
            )
        if has_request_edits:
            return _first_model(view)
        return view.step("model#1") if given else None
    anchor = view.step(spec.at)
    if anchor.extra.get("turn"):  # Of a session: its first step that the edit fits.
        kinds = _FITS[given[0]] if given else ("model",)
        inside = (step for step in view.steps if anchor in view.ancestors(step))
        anchor = next((step for step in inside if step.kind in kinds), anchor)
    if given and anchor.kind not in _FITS[given[0]]:
        fitting = [f"--{name}" for name, kinds in _FITS.items() if anchor.kind in kinds]
        anywhere = [f"--{name}" for name, flag in FLAGS.items() if flag.fits_anywhere]
        raise PlayheadError(
            f"--{given[0]} does not fit step {anchor.n}, which is of the kind {anchor.kind}.",
            f"It fits: {', '.join(_FITS[given[0]])}. At this step you can use "
            f"{', '.join(fitting + anywhere)} or --model.",
        )
    return anchor


def _first_model(view: RunView) -> Step:
    """Return the first call of a chat model, or else of any model."""
    return view.first_call or view.step("model#1")


def _step_edit(view: RunView, spec: ForkSpec, anchor: Step) -> StepEdit | None:
    for name, flag in FLAGS.items():
        if flag.step_edit and spec.values(name):
            if anchor.extra.get("unanswered"):
                raise PlayheadError(
                    f"The model never got a result of step {anchor.n}: there is none to edit.",
                    "Change the reply that asked for it, with --reply.",
                )
            return flag.step_edit(getattr(spec, name), view, anchor)
    return None


def _returns(text: str, view: RunView, anchor: Step) -> Returns:
    outcomes.returning(anchor, text, anchor)  # Raises if it cannot have that shape.
    return Returns(text)


def _state_edit(text: str) -> tuple[str, Any]:
    path, value = parse_pair(text, "--state", "PATH=VALUE")
    parse_path(path)
    return path, parse_typed(value, f"--state {path}")


def _typed_in(text: str, view: RunView, anchor: Step) -> Returns | None:
    if anchor.kind != "input":  # At a model step, `_message_edits` replaces the message.
        return None
    was = value_of(anchor)
    return Returns(json.dumps(text + "\n" * (isinstance(was, str) and was.endswith("\n"))))


def _arguments(text: str, anchor: Step) -> dict[str, Any]:
    arguments = parse_typed(text, "--args", {})
    if not isinstance(arguments, dict):
        raise PlayheadError(
            "--args must be a JSON object.", """As in: --args '{"order_id": "A-17"}'"""
        )
    if is_unskippable(anchor):
        raise PlayheadError(
            f"The program runs {anchor.name} itself, so it cannot be called differently.",
            "Change the reply that asked for it, with --reply.",
        )
    if not anchor.controlled:
        raise PlayheadError(
            f"{anchor.name} was only observed, so it cannot be called differently.",
            control_advice(anchor.name),
        )
    assert anchor.kind not in EXCHANGES
    return {k: shaped_like(anchor.detail.asked.get(k), value) for k, value in arguments.items()}


def parse_reply(text: str, model: str) -> Reply:
    """Return the reply that `--reply` describes: text, or JSON with `tool_calls`."""
    value = parse_typed(text, "The reply", "")
    if not (isinstance(value, dict) and "tool_calls" in value):
        said = value if isinstance(value, str) else text
        return Reply(parts=(Text(said),), model=model, finish="stop")
    calls = value["tool_calls"]
    if not isinstance(calls, list) or not all(
        isinstance(c, dict) and isinstance(c.get("name"), str) for c in calls
    ):
        raise PlayheadError(
            "In --reply, tool_calls must be a list of calls, each with a name.",
            """As in: --reply '{"tool_calls": [{"name": "refund", "arguments": {"amount": 5}}]}'""",
        )
    parts: list[Part] = [Text(as_text(value["text"]))] if value.get("text") else []
    for call in calls:
        arguments = call.get("arguments", {})
        arguments = parse_value(arguments) if isinstance(arguments, str) else arguments
        parts.append(ToolCall(call.get("id") or f"call_{new_id()}", call["name"], arguments))
    return Reply(parts=tuple(parts), model=model, finish="tool_calls" if calls else "stop")


def _set_field(text: str) -> edits.SetField:
    path, value = parse_pair(text, "--set", "PATH=VALUE")
    if parse_path(path) == ("stream",):
        raise PlayheadError("--set cannot change stream: the program reads the reply one way.")
    return edits.SetField(path, parse_typed(value, f"--set {path}"))


def _request_edits(view: RunView, spec: ForkSpec) -> Iterator[edits.RequestEdit]:
    for name, flag in FLAGS.items():
        if flag.request_edit:
            yield from map(flag.request_edit, spec.values(name))
    if spec.model or spec.base_url or spec.dialect or spec.key_env:
        anchor = view.step(spec.at) if spec.at else _first_model(view)
        name = spec.model or view.name(anchor if is_embedding(anchor) else _model_for(view, anchor))
        dialect = parse_dialect(spec.dialect) if spec.dialect else None
        yield edits.SetModel(name, spec.base_url, dialect, spec.key_env)


def _message_edits(view: RunView, spec: ForkSpec, anchor: Step) -> Iterator[edits.RequestEdit]:
    """Yield edits of what the program keeps in its history, and so sends with every call."""
    if spec.input is not None and anchor.kind == "model":
        users = (m for m in view.prompt(anchor).messages if m.role == "user" and m.text)
        said = [(is_proxied(anchor) and m.own_words) or m.text for m in users]
        if not said:
            raise PlayheadError(f"Step {anchor.n} has no user message for --input to replace.")
        yield edits.ReplaceInput(said[-1], spec.input, said.count(said[-1]) - 1)
    text = spec.error if spec.result is None else as_typed(spec.result)
    if text is not None and not anchor.controlled and anchor.kind not in EXCHANGES:
        before = sum(s.kind in TOOLS and s.name == anchor.name for s in view.steps[: anchor.n - 1])
        yield edits.ReplaceResult(
            anchor.detail.call_id, anchor.name, text, spec.result is None, before
        )


def _rewrites(
    view: RunView, anchor: Step, changes: list[edits.RequestEdit]
) -> Iterator[edits.Rewrite]:
    for change in changes:
        model = anchor if is_for_embeddings(change, anchor) else _model_for(view, anchor)
        assert model.kind in EXCHANGES
        system = dialects.read_prompt(model.detail.asked).system
        if isinstance(change, edits.Describe):
            _require_tool(view, model, change.tool)
        agent = edits.BY_PROMPT if model.origin == "imported" else view.agent(model)
        yield edits.Rewrite(edit=change, since=anchor.id, agent=agent, system=system)


def _model_for(view: RunView, anchor: Step) -> Step:
    """Return the model call that tells which agent an edit at this step is for."""
    if asker := view.by_id.get(asker_of(anchor) or ""):
        return asker
    models = [step for step in view.model_steps if not is_embedding(step)] or view.model_steps
    if not models:
        raise PlayheadError(f"Run {view.run.id} has no model call for this edit to change.")
    return next((step for step in models if step.n >= anchor.n), models[-1])


def _require_tool(view: RunView, model: Step, name: str) -> None:
    later = [step for step in view.model_steps if step.n >= model.n]
    offered = dict.fromkeys(tool.name for step in later for tool in view.prompt(step).tools)
    if name not in offered:
        raise PlayheadError(
            f"--describe names {name}, but the model is offered no such tool from this step on.",
            f"It is offered: {', '.join(offered) or 'none'}.",
        )


# A fork as the user asks for it: plain text, so that it can be stored, sent and shown.


_CALLS = ("tool", "retrieval", "process")
_PERMITS = (
    'sandbox, a tool or program, "TOOL if CONDITION", get:HOST, http:HOST, net:HOST, db:NAME, '
    "files:PATH or all"
)


@dataclass(frozen=True, slots=True)
class Flag:
    """One flag of `playhead fork`, and the keyword and JSON key of the same name."""

    metavar: str
    help: str
    # `name` is taken as it is. For the others, `@file` on the command line reads a file, and the
    # Python API writes `json` and `value` as JSON. Only a `value` can be None, which is null.
    takes: Literal["name", "text", "json", "value"] = "name"
    # An `edit` is left out of the baseline, and so is the `address` of an edit's model.
    role: Literal["edit", "address", "other"] = "edit"
    fits: tuple[str, ...] = ()  # The kinds of step that it changes.
    step_edit: Callable[[Any, RunView, Step], StepEdit | None] | None = None
    request_edit: Callable[[str], edits.RequestEdit] | None = None
    joint: str = "="  # Between the two parts of a repeated flag's value. Empty if it has one.

    @property
    def fits_anywhere(self) -> bool:
        """Whether it is an edit of the model's context or settings, which any step can start."""
        return self.role == "edit" and self.takes != "name" and not self.fits


def _flag(default: object, metavar: str, help: str, **how: Any) -> Any:
    """Declare a field. Its default is None for one value, () for many and False for a switch."""
    return field(default=default, metadata={"flag": Flag(metavar, help, **how)})


@dataclass(frozen=True, slots=True, kw_only=True)
class ForkSpec:
    """A fork's flags, each as the text that was typed. A value is JSON or text."""

    at: str | None = _flag(
        None, "STEP", "A step's number, model#3, tool:NAME or tool:NAME#2.", role="other"
    )
    result: str | None = _flag(
        None,
        "VALUE",
        "The tool returns this.",
        takes="value",
        fits=(*_CALLS, "http"),
        step_edit=_returns,
    )
    error: str | None = _flag(
        None,
        "TEXT",
        "The tool raises this.",
        takes="text",
        fits=(*_CALLS, "http"),
        step_edit=lambda text, view, step: Raises(text),
    )
    args: str | None = _flag(
        None,
        "JSON",
        "The tool really runs, with these arguments.",
        takes="json",
        fits=_CALLS,
        step_edit=lambda text, view, step: CalledWith(_arguments(text, step)),
    )
    state: tuple[str, ...] = _flag(
        (),
        "PATH=VALUE",
        "At a state step: the program goes on with this value.",
        takes="json",
        fits=("state",),
        step_edit=lambda texts, view, step: SetsState(tuple(map(_state_edit, texts))),
    )
    reply: str | None = _flag(
        None,
        "VALUE",
        'The model says this: text, or {"tool_calls": [...]}.',
        takes="json",
        fits=("model",),
        step_edit=lambda text, view, step: Says(parse_reply(text, view.name(step))),
    )
    input: str | None = _flag(
        None,
        "TEXT",
        "Replace the latest user message, from here on.",
        takes="text",
        fits=("model", "input"),
        step_edit=_typed_in,
    )
    system: str | None = _flag(
        None, "TEXT", "The system prompt, from here on.", takes="text", request_edit=edits.SetSystem
    )
    describe: tuple[str, ...] = _flag(
        (),
        "TOOL=TEXT",
        "A tool's description, from here on.",
        takes="text",
        request_edit=lambda text: edits.Describe(*parse_pair(text, "--describe", "TOOL=TEXT")),
    )
    set: tuple[str, ...] = _flag(
        (),
        "PATH=VALUE",
        "A field of the request, from here on.",
        takes="json",
        request_edit=_set_field,
    )
    drop: tuple[str, ...] = _flag(
        (), "TEXT", "Take this passage out of the context, from here on.", takes="text", joint=""
    )
    replace: tuple[str, ...] = _flag(
        (), "OLD=>NEW", "Replace a passage of the context, from here on.", takes="text", joint="=>"
    )
    restore: tuple[str, ...] = _flag(
        (), "TEXT", "Put back the dropped message that has this text.", takes="text", joint=""
    )
    # These four make one edit together, in `_request_edits`.
    model: str | None = _flag(None, "NAME", "Another model, from here on.")
    base_url: str | None = _flag(None, "URL", "Where that model is served.", role="address")
    dialect: str | None = _flag(
        None, "D", "Its wire format, if its name does not tell.", role="address"
    )
    key_env: str | None = _flag(
        None, "NAME", "The variable that holds the key for --base-url.", role="address"
    )
    allow: tuple[str, ...] = _flag((), "CALL", f"Let it run: {_PERMITS}.", role="other")
    rerun: tuple[str, ...] = _flag((), "TOOL", "Really run it, even if recorded.", role="other")
    stub: tuple[str, ...] = _flag(
        (), "TOOL=VALUE", "Answer the tool's new calls with this.", takes="json", role="other"
    )
    turns: str | None = _flag(
        None, "N", "End the conversation after N turns. The forked one is the first.", role="other"
    )
    say: tuple[str, ...] = _flag(
        (), "TEXT", "The user's next turn. Repeatable.", takes="text", role="other", joint=""
    )
    simulate_user: str | None = _flag(
        None, "MODEL", "This model plays the user in later turns.", role="other"
    )
    goal: str | None = _flag(
        None, "TEXT", "What that user wants. Default: as recorded.", takes="text", role="other"
    )
    recorded_turns: bool = _flag(
        False, "", "Take the recorded turns to fit, whatever the agent says.", role="other"
    )
    drop_thinking: bool = _flag(
        False, "", "Leave out Claude's thinking from before --at.", role="other"
    )
    only_step: bool = _flag(
        False, "", "Send just this model call again, with no program.", role="other"
    )
    program: tuple[str, ...] = ()  # The words after the flags.

    def values(self, name: str) -> tuple[str, ...]:
        """Return each text that was given for a flag that is no switch."""
        value = getattr(self, name)
        if isinstance(value, tuple):
            return value
        return () if value is None else (value,)

    def flags(self) -> list[str]:
        """Return one item for each flag, ready for a shell. The program is not among them."""
        flags = []
        for name in FLAGS:
            flag, value = "--" + name.replace("_", "-"), getattr(self, name)
            if value is True:
                flags.append(flag)
            elif value is not False:
                texts = (_as_typed(FLAGS[name], value, each) for each in self.values(name))
                flags += [f"{flag} {shlex.quote(text)}" for text in texts]
        return flags


def _as_typed(flag: Flag, given: object, text: str) -> str:
    """Double the `@` at the start of a value, where a single one would name a file."""
    is_pair = isinstance(given, tuple) and flag.joint == "="
    start = text.find("=") + 1 if is_pair else 0
    is_file = flag.takes != "name" and text.startswith("@", start)
    return text[:start] + "@" * is_file + text[start:]


FLAGS: dict[str, Flag] = {f.name: f.metadata["flag"] for f in fields(ForkSpec) if f.metadata}
DEFAULTS: dict[str, Any] = {f.name: f.default for f in fields(ForkSpec)}
# The flags about the user's later turns. Only the last three fit forks at any step.
TURN_FLAGS = ("turns", "say", "simulate_user", "goal", "recorded_turns")
_FITS = {name: flag.fits for name, flag in FLAGS.items() if flag.fits}


# `--allow`, `--rerun` and `--stub` as the user types them.


def parse_policy(
    allow: Sequence[str], rerun: Sequence[str] = (), stub: Sequence[str] = ()
) -> Policy:
    """Return what may really run, from the values of `--allow`, `--rerun` and `--stub`."""
    stubs = dict(parse_pair(text, "--stub", "TOOL=VALUE") for text in stub)
    return Policy(permits=tuple(map(_permit, allow)), rerun=frozenset(rerun), stubs=stubs)


def _permit(text: str) -> Permit:
    if text.startswith("files:"):  # A path may have any character in it.
        if not text.removeprefix("files:").strip():
            raise PlayheadError("--allow files: names no path.", "As in: --allow files:out")
        return Permit(text)
    target, conditional, expression = (part.strip() for part in text.partition(" if "))
    if len(target.split()) != 1 or "," in target:
        raise PlayheadError(
            f"--allow {text!r} does not name one thing.",
            f"Give it {_PERMITS}, once each.",
        )
    if target != f"tool:{SANDBOX}":
        target = target.removeprefix("tool:").removeprefix("process:")
    return Permit(target, parse_condition(expression) if conditional else None)


def parse_condition(expression: str) -> Condition:
    """Return a test of a call's arguments. Where it cannot be evaluated, it does not hold."""
    from simpleeval import EvalWithCompoundTypes

    try:
        ast.parse(expression, mode="eval")
    except SyntaxError as error:
        raise PlayheadError(
            f"The condition {expression!r} is not valid: {error.msg}, at column {error.offset}.",
            "Write it in Python, over the tool's arguments, as in: amount < 50",
        ) from None

    def holds(arguments: Mapping[str, Any]) -> bool:
        functions = {f.__name__: f for f in (abs, all, any, float, int, len, max, min, str, sum)}
        try:
            return bool(
                EvalWithCompoundTypes(names=dict(arguments), functions=functions).eval(expression)
            )
        except Exception:
            return False

    return holds
