"""An experiment as the user asks for it, and the forks that it compares.

A spec holds plain values, so that it can be stored, sent and shown. Its arms are the edit, each
value of a sweep or each perturbation of a tool's result, and the baseline.
"""

from __future__ import annotations

import json
import math
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, cast

from playhead.conversation.user import require_valid
from playhead.executor.only_step import loses_thinking
from playhead.executor.plan import DEFAULTS, FLAGS, ForkSpec
from playhead.experiments.documents import JobSpecDocument, Kind
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, EXCHANGES, Step
from playhead.model.values import as_text, parse_pair, parse_typed, parse_value, plain, tag_of
from playhead.validation import Misfit, validate

BUDGET, PARALLEL = 80, 4
LEAST_BUDGET = 16  # With fewer runs, no cause in the inputs could be confirmed.
CALLS_A_RUN = 5  # How many single calls blame may make for each run of its budget.
MOST_RUNS, MOST_PARALLEL = 1000, 64
# Trials run as widely as they can. A search learns from each, and would waste runs.
USUAL_PARALLEL = {"fork": MOST_PARALLEL, "blame": PARALLEL}


@dataclass(frozen=True, slots=True, kw_only=True)
class JobSpec:
    """One experiment's options. Making one raises PlayheadError if a value is out of range."""

    kind: Kind = "fork"
    run: str
    fork: ForkSpec = field(default_factory=ForkSpec)  # For blame: what each trial may do.
    trials: int = 1  # For each arm.
    checks: tuple[str, ...] = ()  # With none, a trial passes if the program ends well.
    judge: str | None = None
    baseline: bool = False
    sweep: tuple[str, ...] = ()  # `NAME=VALUE`, with one name in all of them.
    perturb: tuple[str, ...] = ()
    max_cost: float | None = None  # US dollars.
    budget: int = BUDGET  # The most runs that blame may use.
    against: str | None = None  # A passing run, from which blame takes what to try.
    parallel: int = MOST_PARALLEL
    ask: bool = False  # Put a call that may write to a person, and do not just block it.

    def __post_init__(self) -> None:
        if self.kind not in ("fork", "blame"):
            raise PlayheadError(f"There is no job of the kind {self.kind!r}.", "Use fork or blame.")
        limits = {"trials": MOST_RUNS, "budget": MOST_RUNS, "parallel": MOST_PARALLEL}
        for name, most in limits.items():
            if not 1 <= getattr(self, name) <= most:
                raise PlayheadError(f"{name} must be from 1 to {most:,}.")
        if self.max_cost is not None and not 0 < self.max_cost < math.inf:
            raise PlayheadError("--max-cost must be an amount of dollars above 0, as in 0.50.")
        require_valid(self.fork)
        if self.kind == "blame" and not self.checks:
            raise PlayheadError(
                "blame needs a check that tells a good run from a bad one.",
                "As in: --check \"not called('refund')\"",
            )

    def to_json(self) -> JobSpecDocument:
        return cast(JobSpecDocument, json.loads(json.dumps(asdict(self))))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> JobSpec:
        """Return the spec that a JSON object describes, or raise PlayheadError."""
        try:
            validate({"kind": "fork", **data}, JobSpecDocument)
        except Misfit as misfit:
            known = f"There are: {', '.join(misfit.keys)}." if misfit.keys else None
            raise PlayheadError(f"The job cannot be read: {misfit}.", known) from None
        usual = {"parallel": USUAL_PARALLEL[data.get("kind", "fork")]}
        return cls(**{**usual, **_frozen(data), "fork": ForkSpec(**_frozen(data.get("fork", {})))})

    def command(self) -> str:
        """Return the command line that does the same."""
        words = ["playhead", self.kind, shlex.quote(self.run), *self.fork.flags()]
        if self.trials > 1 and self.kind == "fork":
            words.append(f"-n {self.trials}")
        words += [f"--check {quoted(check)}" for check in self.checks]
        words += [f"--sweep {shlex.quote(_one_value(pair))}" for pair in self.sweep]
        words += [f"--perturb {shlex.quote(name)}" for name in self.perturb]
        words += ["--baseline"] * self.baseline
        usual = {"against": None, "judge": None, "max_cost": None, "budget": BUDGET}
        usual["parallel"] = USUAL_PARALLEL[self.kind]
        for name, default in usual.items():
            if (value := getattr(self, name)) != default:
                words.append(f"--{name.replace('_', '-')} {shlex.quote(str(value))}")
        if self.fork.program:
            words.append(f"-- {shlex.join(self.fork.program)}")
        return " ".join(words)


def quoted(check: str) -> str:
    """Quote a check for a shell.

    A check is full of single quotes, which `shlex` makes unreadable.
    """
    return shlex.quote(check) if set(check) & set('"$`\\!') else f'"{check}"'


def _one_value(pair: str) -> str:
    name, _, value = pair.partition("=")
    is_plain = "," not in value and not value.startswith(("[", "@"))
    return pair if is_plain else f"{name}={json.dumps([value], ensure_ascii=False)}"


def _frozen(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(each) if isinstance(each, list) else each for name, each in values.items()}


# The forks that one experiment compares: the edit, each value of a sweep, and the baseline.

BASELINE = "baseline"
# `--sweep` takes any other name for a field of the request.
SWEPT = [name for name, flag in FLAGS.items() if flag.role == "edit" and DEFAULTS[name] is None]
_NO_EDITS = {name: DEFAULTS[name] for name, flag in FLAGS.items() if flag.role != "other"}
_MOST_SHOWN = 40


def arms_of(view: RunView, spec: JobSpec) -> dict[str, ForkSpec]:
    """Return the forks that the experiment compares, by name.

    The only arm of a plain fork has an empty name.
    """
    if spec.sweep and spec.perturb:
        raise PlayheadError("--sweep and --perturb each vary one thing.", "Use one at a time.")
    arms: dict[str, ForkSpec] = {}
    for name, fork in (*_swept(spec), *_perturbed(view, spec)):
        arms[f"{name} ({len(arms) + 1})" if name in arms else name] = fork
    arms = arms or {"": spec.fork}
    if spec.baseline:
        # Where an edit costs the model its earlier thinking, no arm may keep it.
        if any(loses_thinking(view, fork) for fork in arms.values()):
            arms = {name: replace(fork, drop_thinking=True) for name, fork in arms.items()}
        arms[BASELINE] = _unedited(next(iter(arms.values())))
    if len(arms) * spec.trials > MOST_RUNS:
        raise PlayheadError(
            f"That is {len(arms) * spec.trials:,} runs, and the most is {MOST_RUNS:,}.", "Lower -n."
        )
    return arms


def arm_count(spec: JobSpec) -> int:
    """Return how many forks the experiment compares, the baseline included."""
    perturbations = NAMES if "all" in spec.perturb else set(spec.perturb)
    return (len(spec.sweep) or len(perturbations) or 1) + spec.baseline


def sweep_values(text: str, read: Callable[[str], str] = str) -> list[str]:
    """Return the values in `a,b,c`, or in a JSON list, which can hold commas.

    Other JSON is one value.
    """
    parsed = parse_typed(text, "The list of --sweep", "")
    if isinstance(parsed, list):
        return [as_text(item) for item in parsed]
    return [text] if parsed != text else [read(value.strip()) for value in text.split(",")]


def _swept(spec: JobSpec) -> Iterator[tuple[str, ForkSpec]]:
    pairs = [parse_pair(text, "--sweep", "NAME=VALUE,VALUE") for text in spec.sweep]
    for name, value in pairs:
        if name != pairs[0][0]:
            raise PlayheadError(f"--sweep varies one thing, not both {pairs[0][0]} and {name}.")
        if name in SWEPT and getattr(spec.fork, name) is not None:
            raise PlayheadError(f"--{name} and --sweep {name} both set it.", f"Drop --{name}.")
        change: dict[str, Any] = (
            {name: value} if name in SWEPT else {"set": (*spec.fork.set, f"{name}={value}")}
        )
        flat = " ".join(value.split())
        label = f"{name}={flat[:_MOST_SHOWN]}{'…' if flat[_MOST_SHOWN:] else ''}"
        yield label, replace(spec.fork, **change)


def _perturbed(view: RunView, spec: JobSpec) -> Iterator[tuple[str, ForkSpec]]:
    fork = spec.fork
    for name in NAMES if "all" in spec.perturb else dict.fromkeys(spec.perturb):
        if fork.at is None or fork.result is not None or fork.error is not None:
            raise PlayheadError(
                "--perturb needs --at, and takes the place of --result and --error.",
                f"As in: playhead fork {view.run.id} --at tool:NAME --perturb all",
            )
        yield name, replace(fork, **perturbed(view.step(fork.at), name))


def _unedited(fork: ForkSpec) -> ForkSpec:
    """Return the same fork with no edit. A tool that is run again to try its fix is an edit too."""
    unedited = replace(fork, **_NO_EDITS)
    if unedited == fork:
        unedited = replace(fork, rerun=())
    if unedited == fork:
        unedited = replace(fork, program=())
    if unedited == fork:
        raise PlayheadError(
            "--baseline compares an edit with no edit, and this fork has none.",
            "Add one, such as --system or --result, or leave --baseline out.",
        )
    return replace(unedited, at=fork.at or "model#1")


# Ready changes to a tool's result: the ways in which real tools let an agent down.

NAMES = ("empty", "nulls", "error", "timeout", "long")
_ERRORS = {
    "error": "The service is unavailable (HTTP 503).",
    "timeout": "TimeoutError: Timed out after 30 s.",
}
_EXIT_CODES = {"error": 1, "timeout": 124}  # The latter is that of `timeout`.
_LONG = 60_000  # Characters: about 15,000 tokens.


def perturbed(step: Step, name: str) -> dict[str, Any]:
    """Return the field of a `ForkSpec` that makes this change."""
    if name not in NAMES:
        raise PlayheadError(
            f"There is no perturbation {name!r}.", f"There are: {', '.join(NAMES)}, and all."
        )
    if step.kind not in (*CALLS, "http"):
        raise PlayheadError(
            f"--perturb changes a result, and step {step.n} is of the kind {step.kind}.",
            "Name a tool, retrieval or process, as in --at tool:NAME.",
        )
    if step.kind == "process":
        return _of_process(step, name)
    if name in _ERRORS:
        return {"error": _ERRORS[name]}
    value, has_fields = _result(step)
    if name == "long":
        changed = _long(value)
    elif name == "nulls":
        changed = _nulls(value)
    else:  # An object of a class cannot lose its fields.
        changed = {key: _empty(v) for key, v in value.items()} if has_fields else _empty(value)
    return {"result": json.dumps(changed, ensure_ascii=False)}


def _of_process(step: Step, name: str) -> dict[str, Any]:
    """Return the perturbed result of a process.

    A process fails by its status, and what it gives is its standard output.
    """
    outcome: dict[str, Any] = {"exit_code": 0, "stdout": "", "stderr": ""}
    result, _ = _result(step)
    text = result.get("stdout") if isinstance(result, dict) else None
    text = text if isinstance(text, str) else ""
    value = parse_value(text)
    if name in _ERRORS:
        outcome |= {"exit_code": _EXIT_CODES[name], "stderr": f"{_ERRORS[name]}\n"}
    elif isinstance(value, dict | list):
        change = {"empty": _empty, "nulls": _nulls, "long": _long}[name]
        outcome["stdout"] = json.dumps(change(value), ensure_ascii=False)
    elif name != "empty":
        outcome["stdout"] = _long(text) if name == "long" else "null\n"
    return {"result": json.dumps(outcome, ensure_ascii=False)}


def _result(step: Step) -> tuple[Any, bool]:
    if step.kind not in EXCHANGES:
        value = plain(step.detail.value)
        has_fields = isinstance(value, dict) and tag_of(step.detail.value) not in (None, "dict")
    else:
        response = step.detail.response
        value, has_fields = response.body.read().decode(errors="replace") if response else "", False
    inner = parse_value(value) if isinstance(value, str) else None  # JSON that came as text.
    return inner if isinstance(inner, dict | list) else value, has_fields


def _empty(value: Any) -> Any:
    return type(value)() if isinstance(value, str | list | dict) else None


def _nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _nulls(item) for key, item in value.items()}
    return [_nulls(item) for item in value] if isinstance(value, list) else None


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def _long(value: Any) -> Any:
    """Return the same shape, with its largest part repeated."""
    if isinstance(value, list) and value:
        return value * (_LONG // _size(value) + 2)
    if isinstance(value, dict) and value:
        key = max(value, key=lambda k: (isinstance(value[k], str | list | dict), _size(value[k])))
        return {**value, key: _long(value[key])}
    text = f"{value or 'No further details.'} "
    return text * (_LONG // len(text) + 2)
