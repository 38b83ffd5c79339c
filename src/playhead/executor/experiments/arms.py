"""The forks that one experiment compares: the edit, each value of a sweep, and the baseline."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from playhead.executor.experiments import perturbations
from playhead.executor.experiments.spec import MOST_RUNS, JobSpec
from playhead.executor.spec import ForkSpec
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError
from playhead.model.pairs import parse_pair
from playhead.model.values import as_text, parse_value

BASELINE = "baseline"
_SWEPT = ("result", "error", "args", "reply", "input", "system", "model")
_NO_EDITS: dict[str, Any] = {
    **dict.fromkeys((*_SWEPT, "base_url", "dialect", "key_env")),
    **dict.fromkeys(("describe", "set", "state"), ()),
}
_MOST_SHOWN = 40


def arms_of(view: RunView, spec: JobSpec) -> dict[str, ForkSpec]:
    """By name. The only arm of a plain fork has an empty one."""
    if spec.sweep and spec.perturb:
        raise PlayheadError("--sweep and --perturb each vary one thing.", "Use one at a time.")
    arms: dict[str, ForkSpec] = {}
    for name, fork in (*_swept(spec), *_perturbed(view, spec)):
        arms[f"{name} ({len(arms) + 1})" if name in arms else name] = fork
    arms = arms or {"": spec.fork}
    if spec.baseline:
        arms[BASELINE] = _unedited(next(iter(arms.values())))
    if len(arms) * spec.trials > MOST_RUNS:
        raise PlayheadError(
            f"That is {len(arms) * spec.trials:,} runs, and the most is {MOST_RUNS:,}.", "Lower -n."
        )
    return arms


def sweep_values(text: str, read: Callable[[str], str] = str) -> list[str]:
    """The values in `a,b,c`, or in a JSON list, which can hold commas. Other JSON is one value."""
    parsed = parse_value(text)
    if isinstance(parsed, list):
        return [as_text(item) for item in parsed]
    return [text] if parsed != text else [read(value.strip()) for value in text.split(",")]


def _swept(spec: JobSpec) -> Iterator[tuple[str, ForkSpec]]:
    pairs = [parse_pair(text, "--sweep", "NAME=VALUE,VALUE") for text in spec.sweep]
    for name, value in pairs:
        if name != pairs[0][0]:
            raise PlayheadError(f"--sweep varies one thing, not both {pairs[0][0]} and {name}.")
        if name in _SWEPT and getattr(spec.fork, name) is not None:
            raise PlayheadError(f"--{name} and --sweep {name} both set it.", f"Drop --{name}.")
        change: dict[str, Any] = (
            {name: value} if name in _SWEPT else {"set": (*spec.fork.set, f"{name}={value}")}
        )
        flat = " ".join(value.split())
        label = f"{name}={flat[:_MOST_SHOWN]}{'…' if flat[_MOST_SHOWN:] else ''}"
        yield label, replace(spec.fork, **change)


def _perturbed(view: RunView, spec: JobSpec) -> Iterator[tuple[str, ForkSpec]]:
    fork = spec.fork
    for name in perturbations.NAMES if "all" in spec.perturb else dict.fromkeys(spec.perturb):
        if fork.at is None or fork.result is not None or fork.error is not None:
            raise PlayheadError(
                "--perturb needs --at, and takes the place of --result and --error.",
                f"As in: playhead fork {view.run.id} --at tool:NAME --perturb all",
            )
        yield name, replace(fork, **perturbations.perturbed(view.step(fork.at), name))


def _unedited(fork: ForkSpec) -> ForkSpec:
    """The same fork with no edit. A tool that is run again to try its fix is an edit too."""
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
