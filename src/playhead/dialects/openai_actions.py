"""The Responses API's shell, patch and computer items: tools that have a type and no name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from playhead.dialects import wire
from playhead.dialects.wire import Json, as_object, leftovers, objects, string
from playhead.model.errors import PlayheadError
from playhead.model.messages import Image, Part, Prompt, Text, ToolCall, ToolResult
from playhead.model.values import parse_value

if TYPE_CHECKING:
    from playhead.model.edits import ReplaceResult

NAMES = ("shell", "local_shell", "apply_patch", "computer")
CALLS = tuple(f"{name}_call" for name in NAMES)
RESULTS = tuple(f"{name}_call_output" for name in NAMES)
ARGUMENT_FIELDS = ("action", "actions", "operation")

_EXITED = {"type": "exit", "exit_code": 0}


class Action(dict[str, Any]):
    """The arguments of such a call. Their type tells it from a function's call of the same name."""


def read_call(item: Json) -> Part:
    """Read a call item. One that runs in the provider's container becomes an `Opaque` part."""
    if as_object(item.get("environment")).get("type", "local") != "local":
        return wire.opaque(item)
    name = item["type"].removesuffix("_call")
    if name == "computer":
        arguments = {"action": item.get("action"), "actions": item.get("actions")}
    else:
        arguments = as_object(item.get("action") or item.get("operation"))
    return ToolCall(string(item.get("call_id")), name, Action(wire.present(**arguments)))


def read_result(item: Json) -> ToolResult:
    """Read the output item of a shell, patch or computer call."""
    name, output = item["type"].removesuffix("_call_output"), item.get("output")
    parts: list[Part] = []
    failed = name == "apply_patch" and item.get("status") == "failed"
    if isinstance(output, str):
        parts.append(Text(output))
    elif name == "shell":
        for command in objects(output):
            parts += [Text(t) for key in ("stdout", "stderr") if (t := string(command.get(key)))]
            exited = command.get("outcome", _EXITED) == _EXITED
            parts += leftovers(command, "stdout", *(["outcome"] if exited else []))
            failed = failed or not exited
    elif url := string(as_object(output).get("image_url")):
        parts += [Image(url), *leftovers(as_object(output), "type", "image_url")]
    elif output is not None:
        parts.append(wire.opaque(output))
    parts += leftovers(item, "type", "id", "call_id", "status", "output")
    # The SDK's type for a local shell's output has the call's id under `id`.
    return wire.tool_result(item.get("call_id") or item.get("id"), name, parts, failed)


def is_offered(name: str, asked: Prompt) -> bool:
    """Return whether the prompt offers this name as a built-in tool, and not as a function."""
    if name not in NAMES or any(t.name == name and t.hosted is None for t in asked.tools):
        return False
    return any(tool.name.removesuffix("_use_preview") == name for tool in asked.tools)


def write_call(call: ToolCall, key: str) -> Json:
    """Write a tool call as a built-in tool's item. `key` makes the item's id unique."""
    arguments = dict(as_object(call.arguments))
    fields: Json
    match call.name:
        case "shell":
            fields = {"id": f"sh_{key}", "action": arguments}
        case "local_shell":
            fields = {"id": f"lsh_{key}", "action": {"type": "exec", "env": {}, **arguments}}
        case "apply_patch":
            fields = {"id": f"apc_{key}", "operation": arguments}
        case _:
            actions = {"action": arguments} if "type" in arguments else arguments
            fields = {"id": f"cu_{key}", "pending_safety_checks": [], **actions}
    return {"type": f"{call.name}_call", "call_id": call.id, "status": "completed", **fields}


def set_result(item: Json, edit: ReplaceResult) -> None:
    """Put an edited result into an output item, in the shape that its tool requires."""
    value = parse_value(edit.text)
    match item["type"].removesuffix("_call_output"):
        case "shell":
            item["output"] = _shell_output(value, edit)
        case "apply_patch":
            item.update(output=edit.text, status="failed" if edit.is_error else "completed")
        case "computer":
            item["output"] = _screenshot(value)
        case _:
            item["output"] = edit.text


def _shell_output(value: Any, edit: ReplaceResult) -> list[Json]:
    """Build a shell's output from an edit: text is stdout, and JSON may give the API's fields."""
    blank = {"stdout": "", "stderr": "", "outcome": _EXITED}
    if edit.is_error:
        return [{**blank, "stderr": edit.text, "outcome": {**_EXITED, "exit_code": 1}}]
    given = objects(value)
    if given and all(command and command.keys() <= blank.keys() for command in given):
        return [{**blank, **command} for command in given]
    return [{**blank, "stdout": edit.text}]


def _screenshot(value: Any) -> Json:
    if isinstance(value, str) and value.startswith(("data:", "http://", "https://")):
        value = {"image_url": value}
    if not as_object(value).keys() & {"image_url", "file_id"}:
        raise PlayheadError(
            "The result of a computer call is a screenshot, and cannot be text.",
            "Give an image's address, as in: --result data:image/png;base64,...",
        )
    return {"type": "computer_screenshot", **value}
