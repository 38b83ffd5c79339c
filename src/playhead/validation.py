"""Check a value against a type with pydantic, and say where and why it does not fit.

This serves a worker's configuration, cases, batches and imported runs. No message quotes a value,
since it may be a key. Pydantic is imported at the first check, never in the user's process.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, get_args

from typing_extensions import get_type_hints, is_typeddict

from playhead.model.paths import Path, format_path

if TYPE_CHECKING:
    from pydantic_core import SchemaValidator

Schema = dict[str, Any]  # One node of a pydantic core schema.

_UNION_MEMBER = "\0"  # The label that pydantic puts in an error's path for a member of a union.
_LONGEST_KEY = 64
_CAUSES = {
    "missing": "it is missing",
    "extra_forbidden": "there is no such key",
    "string_type": "it must be text",
    "int_type": "it must be a whole number",
    "dict_type": "it must be an object",
}


class Misfit(ValueError):
    """A value does not fit its type. For an unknown key, `keys` lists the known ones."""

    def __init__(self, path: Path, cause: str, keys: tuple[str, ...] = ()) -> None:
        super().__init__(f"{format_path(path)}: {cause}" if path else cause)
        self.path, self.cause, self.keys = path, cause, keys


class MustBe:
    """Word a field's error, and limit its values: `Annotated[int, MustBe("over 0", gt=0)]`."""

    def __init__(self, form: str, **limits: Any) -> None:
        self._form, self._limits = form, limits

    def __get_pydantic_core_schema__(self, source: Any, handler: Callable[[Any], Schema]) -> Schema:
        return self.applied(handler(source))

    def applied(self, schema: Schema) -> Schema:
        """Return the schema with these limits and this message."""
        return {
            "type": "custom-error",
            "schema": {**schema, **self._limits},
            "custom_error_type": "must_be",
            "custom_error_message": f"it must be {self._form}",
        }


def validate(
    value: Any, shape: Any, at: Path = (), adjust: Callable[[Schema], Schema] | None = None
) -> None:
    """Raise `Misfit` unless the value has the type `shape`, with no conversion or unknown key.

    `at` is the value's own place, for the message. `adjust` may replace each node of the schema,
    to put limits on types that carry none.
    """
    from pydantic_core import ValidationError

    try:
        _validator(shape, adjust).validate_python([value])
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False, include_input=False)
    else:
        return
    # A misspelt key explains a missing one. The other members of a union explain nothing.
    error = min(errors, key=lambda e: (e["type"] != "extra_forbidden", "dataclass" in e["type"]))
    steps = (each for each in error["loc"][1:] if each != _UNION_MEMBER)
    path = tuple(each[:_LONGEST_KEY] if isinstance(each, str) else each for each in steps)
    message = error["msg"].removeprefix("Value error, ")
    cause = _CAUSES.get(error["type"]) or message.replace("Input should", "it must")
    keys = _keys_at(shape, path[:-1]) if error["type"] == "extra_forbidden" else ()
    raise Misfit((*at, *path), cause, keys)


@cache
def _validator(shape: Any, adjust: Callable[[Schema], Schema] | None) -> SchemaValidator:
    from pydantic import ConfigDict, TypeAdapter
    from pydantic_core import SchemaValidator

    def adjusted(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(adjusted, node))
        if not isinstance(node, dict):
            return node
        node = {key: adjusted(each) for key, each in node.items()}
        kind = node.get("type")
        if kind == "union":
            node["choices"] = [(choice, _UNION_MEMBER) for choice in node["choices"]]
        elif kind in ("list", "tuple", "dict"):
            node["fail_fast"] = True  # Or a large bad file would make millions of errors.
        return adjust(node) if adjust and isinstance(kind, str) else node

    config = ConfigDict(
        strict=True, extra="forbid", revalidate_instances="always", arbitrary_types_allowed=True
    )
    # Pydantic takes a config for a list of dataclasses or TypedDicts, but not for a bare one.
    schema = TypeAdapter(list[shape], config=config).core_schema
    return SchemaValidator(adjusted(schema), {"strict": True})


def _keys_at(shape: Any, path: Path) -> tuple[str, ...]:
    for step in path:
        shape = get_type_hints(shape)[str(step)] if is_typeddict(shape) else get_args(shape)[-1]
    return tuple(get_type_hints(shape))
