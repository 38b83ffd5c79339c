"""Rules on the tool calls that a model asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any

from playhead.inspector.excerpts import excerpt
from playhead.inspector.findings.finding import FindingDocument, finding
from playhead.inspector.uses import uses
from playhead.inspector.view import RunView
from playhead.model.paths import format_path

_Check = Callable[[Any], str | None]
_MOST_NAMED = 8


def unknown_tools(view: RunView) -> Iterator[FindingDocument]:
    """Find calls of tools that the model was not offered."""
    for use in uses(view):
        # Logs often leave the tools out, and a provider's own tools go by several names.
        offered = use.asker.prompt.tools if use.asker else ()
        names = [tool.name for tool in offered]
        if use.asker and names and use.name not in names:
            if any(tool.hosted for tool in offered) and use.step and use.step.status == "ok":
                continue
            near = get_close_matches(use.name, names, 1)
            listed = ", ".join(names[:_MOST_NAMED]) + (", …" if names[_MOST_NAMED:] else "")
            yield finding(
                view,
                use.asker.step.n,
                ("unknown_tool", "wrong_tool", "prompt"),
                f"The model called {use.name}, which it was not offered. It had {listed}.",
                f"Make the prompt and the tools agree{f'; it may mean {near[0]}' if near else ''}.",
                check=f"not called({use.name!r})",
            )


def bad_arguments(view: RunView) -> Iterator[FindingDocument]:
    """Find tool calls whose arguments are malformed or do not fit the tool's schema."""
    checks: dict[str, tuple[Any, _Check]] = {}
    for use in uses(view):
        if not use.asker or use.asker.reply.finish == "length":  # That is reported as cut off.
            continue
        tool = next((tool for tool in use.asker.prompt.tools if tool.name == use.name), None)
        schema = tool.parameters if tool else None
        problem = None
        if isinstance(use.arguments, str):
            # A tool with no schema may take free text.
            if use.arguments.lstrip().startswith("{") or (schema and use.arguments.strip()):
                problem = f"they are not JSON: {excerpt(use.arguments)}"
        elif isinstance(schema, dict):
            if use.name not in checks or checks[use.name][0] != schema:
                checks[use.name] = schema, _checker(schema)
            problem = checks[use.name][1](use.arguments)
        if problem:
            yield finding(
                view,
                use.asker.step.n,
                ("schema", "malformed_arguments", "tool"),
                f"The arguments for {use.name} do not fit its schema: {problem}.",
                "Say in the tool's description what it takes, or turn on strict schemas.",
                edit=("--describe", f"{use.name}=TEXT"),
                related=(use.n,),
            )


def _checker(schema: dict[str, Any]) -> _Check:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry

    # With an empty registry, a recorded `$ref` can never make us fetch an address.
    kind = validator_for(schema, Draft202012Validator)
    validator = kind(_standard(schema), registry=Registry())

    def check(arguments: Any) -> str | None:
        try:
            error = best_match(validator.iter_errors(arguments))
        except Exception:  # A program may send any schema, and a broken one proves nothing.
            return None
        if error is None:
            return None
        path = format_path(tuple(error.absolute_path))
        return (f"{path}: " if path else "") + excerpt(error.message, room=200)

    return check


def _standard(schema: Any) -> Any:
    """Gemini's schemas write types in capitals, and say `nullable`."""
    if isinstance(schema, list):
        return [_standard(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    fields = {k: v if k in ("enum", "const") else _standard(v) for k, v in schema.items()}
    if isinstance(fields.get("type"), str):
        fields["type"] = fields["type"].lower()
    return {"anyOf": [fields, {"type": "null"}]} if fields.get("nullable") is True else fields
