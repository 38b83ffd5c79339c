"""Parse and evaluate a check that is an expression, and explain why it does not hold.

A mistake is reported with its column before any run is tried. Evaluation has a third value beside
true and false: not known.
"""

from __future__ import annotations

import ast
import contextlib
import difflib
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, get_args

from simpleeval import DISALLOW_METHODS, DISALLOW_PREFIXES, EvalWithCompoundTypes, InvalidExpression

from playhead.checks.facts import FUNCTIONS, VALUES, Facts, Steps
from playhead.checks.verdicts import Unknown
from playhead.model.errors import PlayheadError
from playhead.model.runs import RunStatus
from playhead.replay.refusals import describe_call

_MOST_SHOWN = 100


class Expression:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self._tree = parse_expression(self.text)
        self.names = _names(self._tree)
        self.tools = _tools(self._tree)

    @property
    def may_leave_directory(self) -> bool:
        """Whether `file()` is given anything but a plain path below the program's directory."""
        plain = set()
        for node in ast.walk(self._tree):  # A call comes before its name.
            match node:
                case ast.Call(ast.Name("file") as name, [ast.Constant(str(path))]):
                    if not path.startswith("/") and ".." not in path.split("/"):
                        plain.add(name)
                case ast.Name("file") if node not in plain:
                    return True
        return False

    def failure(self, facts: Facts) -> str | None:
        """Return why the expression does not hold, or None if it does."""
        tree, evaluator, unknown = self._tree, Evaluator(facts), None
        joined = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
        for part in tree.values if isinstance(tree, ast.BoolOp) and joined else [tree]:
            try:
                if not evaluator.value(part):
                    which = [f"{ast.get_source_segment(self.text, part)} is false"] * joined
                    return "; ".join([*which, *_evidence(part, facts)]) or "it is false"
            except Unknown as error:
                unknown = unknown or error
        if unknown:
            raise unknown
        return None


def _names(tree: ast.expr) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _tools(tree: ast.expr) -> list[str]:
    found = []
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("called" | "count"), [ast.Constant(str(name))]):
                found.append(name)
    return list(dict.fromkeys(found))


def _evidence(part: ast.expr, facts: Facts) -> Iterator[str]:
    names = _names(part)
    for name in (name for name in VALUES if name in names):
        with contextlib.suppress(Unknown):
            shown = repr(facts[name])
            yield f"{name} is {shown[:_MOST_SHOWN]}{'…' if shown[_MOST_SHOWN:] else ''}"
    for tool in _tools(part):
        calls = facts.calls(tool)
        more = f" and {len(calls) - 1} more" if calls[1:] else ""
        yield f"it called {describe_call(tool, calls[0])}{more}" if calls else f"no call of {tool}"
    if "judge" in names:
        yield "as the judge sees it"


# Evaluates an expression over a run, in a logic that has "not known" as its third value.


def _matches(pattern: str, text: str) -> bool:
    return re.search(pattern, text) is not None


HELPERS: dict[str, Any] = {
    **{f.__name__: f for f in (abs, all, any, bool, float, int, len, max, min, round, sorted)},
    **{f.__name__: f for f in (dict, list, set, str, sum, tuple)},
    "json": json.loads,
    "matches": _matches,
}


class Evaluator(EvalWithCompoundTypes):  # type: ignore[misc]
    """`facts` gives each of a check's names by subscript."""

    def __init__(self, facts: Any) -> None:
        functions = {**HELPERS, **{name: facts[name] for name in FUNCTIONS}}
        super().__init__(functions=functions, names={})
        self._facts = facts

    def value(self, node: ast.expr) -> Any:
        return self.eval("the check", node)

    def _eval_name(self, node: ast.Name) -> Any:
        return self._facts[node.id] if node.id in VALUES else super()._eval_name(node)

    def _eval_boolop(self, node: ast.BoolOp) -> Any:
        """`unknown and False` is false, and `unknown or True` is true."""
        deciding, unknown, value = isinstance(node.op, ast.Or), None, None
        for operand in node.values:
            try:
                value = self._eval(operand)
                if bool(value) is deciding and (unknown is None or value is deciding):
                    return value
            except Unknown as error:
                unknown = unknown or error
        if unknown:
            raise unknown
        return value


# Finds what is wrong with an expression, and where, before there is a run to try it on.

_MOST_CHARACTERS = 4000
_LANGUAGE = (
    f"A check is a Python expression over {', '.join(VALUES)}, called(name, **arguments), "
    "count(name), file(path), matches(pattern, text) and judge(question); or file.py:function."
)
_Fault = tuple[ast.expr, str, str | None]


def _takes_a_name(name: str, /, **arguments: Any) -> int:
    if not isinstance(name, str):
        raise TypeError("a tool is named by text")
    return 1


def _takes_a_question(question: str) -> bool:
    return bool(question.strip())


# One value of each name's type. `result` can be of any.
_SAMPLES: dict[str, Any] = {
    **dict.fromkeys(("output", "stdout", "status"), "1"),
    "exit_code": 1,
    "tokens": 1,
    "cost": 1.0,
    "steps": Steps(0, list),
    "called": _takes_a_name,
    "count": _takes_a_name,
    "judge": _takes_a_question,
    "file": lambda path: "",
}
_USAGE = {
    "file": "Write it like 'def mean' in file('stats.py').",
    "called": "Write it like called('refund') or called('refund', amount=50).",
    "count": "Write it like count('search') <= 3.",
    "judge": "Write it like judge('Does the reply apologise?').",
    "matches": r"Write it like matches(r'\d+ days', output).",
}


def parse_expression(text: str) -> ast.expr:
    """Parse a check, or raise PlayheadError with the place of its mistake."""
    if not text or len(text) > _MOST_CHARACTERS:
        size = f"longer than {_MOST_CHARACTERS:,} characters" if text else "empty"
        raise PlayheadError(f"A check is {size}.", _LANGUAGE)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # As of `'\d'`, which means what it seems to.
            tree = ast.parse(text, mode="eval").body
        fault = next(_faults(tree), None)
    except SyntaxError as error:
        line = error.lineno or 1
        column = error.offset or len(text.split("\n")[line - 1]) + 1
        raise _error(text, line, column, error.msg, _LANGUAGE) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise _error(text, 1, 1, str(error) or "it is nested too deeply", None) from None
    if fault:
        node, cause, hint = fault
        before = text.split("\n")[node.lineno - 1].encode(errors="replace")[: node.col_offset]
        raise _error(text, node.lineno, len(before.decode(errors="replace")) + 1, cause, hint)
    return tree


def _error(text: str, line: int, column: int, cause: str, hint: str | None) -> PlayheadError:
    place = f"line {line}, column {column}" if "\n" in text else f"column {column}"
    shown = text.split("\n")[line - 1]
    return PlayheadError(
        f"The check is not valid at {place}: {cause}.\n    {shown}\n    {'^':>{column}}", hint
    )


def _faults(tree: ast.expr) -> Iterator[_Fault]:
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    callees = [node.func for node in nodes if isinstance(node, ast.Call)]
    evaluator = Evaluator(_SAMPLES)
    for node in nodes:
        if type(node) not in evaluator.nodes:
            yield node, "a check cannot use this part of Python", "Use file.py:function."
    for name in sorted(names, key=lambda node: (node.lineno, node.col_offset)):
        if name.id not in bound:
            yield from _of_name(name, is_called=name in callees)
    for node in reversed(nodes):  # The innermost first.
        yield from _of_meaning(node)
        inside = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
        if not inside & {"result", "json", *bound}:
            yield from _of_types(node, evaluator)
    if not any(name.id in (*VALUES, *FUNCTIONS) for name in names) and not isinstance(
        getattr(tree, "value", None), bool
    ):
        yield tree, "it asks nothing of the run", "To look for text, write 'sorry' in output."


def _of_name(node: ast.Name, *, is_called: bool) -> Iterator[_Fault]:
    known = (*VALUES, *FUNCTIONS, *HELPERS)
    if node.id not in known:
        like = difflib.get_close_matches(node.id, (*known, "True", "False", "None"), 1, 0.75)
        quoted = "" if is_called else f"If it is text, put it in quotes: '{node.id}'. "
        hint = f"Did you mean {like[0]}?" if like else quoted + _LANGUAGE
        yield node, f"there is no {node.id}", hint
    elif node.id in VALUES and is_called:
        yield node, f"{node.id} is a value, not a function", "Leave out the brackets."
    elif node.id not in VALUES and not is_called:
        yield node, f"{node.id} is a function", _USAGE.get(node.id)


def _of_meaning(node: ast.expr) -> Iterator[_Fault]:
    match node:
        case ast.Attribute(attr=name) if name in DISALLOW_METHODS or name.startswith(
            tuple(DISALLOW_PREFIXES)
        ):
            yield node, f"a check cannot use .{name}", "Use file.py:function."
        case ast.Compare(ast.Name("status"), [ast.Eq() | ast.NotEq()], [ast.Constant(said) as at]):
            if said not in get_args(RunStatus):
                yield at, f"no status is {said!r}", f"There are: {', '.join(get_args(RunStatus))}."
        case ast.Call(ast.Name(name)) if name in FUNCTIONS and len(node.args) != 1:
            if not (name == "judge" and node.keywords):
                yield node, f"{name} takes one text first", _USAGE[name]


def _of_types(node: ast.expr, evaluator: Evaluator) -> Iterator[_Fault]:
    try:
        evaluator.value(node)
    except (TypeError, AttributeError, re.error, InvalidExpression) as error:
        cause = str(error).replace("'Steps'", "'int'").removesuffix(" in expression 'the check'")
        yield node, cause.rstrip("."), _USAGE.get(getattr(getattr(node, "func", None), "id", ""))
    except (ValueError, LookupError, ArithmeticError):
        pass  # These come of the sample's value, and not of its type.
