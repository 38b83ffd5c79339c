"""Ready changes to a tool's result: the ways in which real tools let an agent down."""

from __future__ import annotations

import json
from typing import Any

from playhead.model.errors import PlayheadError
from playhead.model.steps import CALLS, Invocation, Step
from playhead.model.values import parse_value, plain, tag_of

NAMES = ("empty", "nulls", "error", "timeout", "long")
_ERRORS = {
    "error": "The service is unavailable (HTTP 503).",
    "timeout": "TimeoutError: Timed out after 30 s.",
}
_EXIT_CODES = {"error": 1, "timeout": 124}  # The latter is that of `timeout`.
_LONG = 60_000  # Characters: about 15,000 tokens.


def perturbed(step: Step, name: str) -> dict[str, Any]:
    """The field of a `ForkSpec` that makes this change."""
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
    """A process fails by its status, and what it gives is its standard output."""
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
    if isinstance(step.detail, Invocation):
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
    """The same shape, with its largest part repeated."""
    if isinstance(value, list) and value:
        return value * (_LONG // _size(value) + 2)
    if isinstance(value, dict) and value:
        key = max(value, key=lambda k: (isinstance(value[k], str | list | dict), _size(value[k])))
        return {**value, key: _long(value[key])}
    text = f"{value or 'No further details.'} "
    return text * (_LONG // len(text) + 2)
