"""Hooks the MCP client, versions 1 and 2. A server is outside the run, and is not recorded.

`--error` raises in the client, where a real server would answer with `isError`.
"""

from __future__ import annotations

from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from playhead.model.values import as_text, parse_value
from playhead.runtime import reach
from playhead.runtime.context import contained, current, unrecorded
from playhead.runtime.frameworks import mcp_connections
from playhead.runtime.frameworks.adapter import Arguments, Tool
from playhead.runtime.frameworks.mcp_connections import SESSION, as_json
from playhead.runtime.hooking import Hook, find, hook
from playhead.runtime.tools import discovery

_listed: WeakKeyDictionary[Any, dict[str, dict[str, Any]]] = WeakKeyDictionary()  # By session.
_read_only: dict[str, bool] = {}  # Whether every server that has a tool of this name says so.


class ToolError(Exception):
    """A result that the server marks as an error. The step fails; the program gets the result."""

    stored: Any = None


def install(module: ModuleType) -> None:
    hook(
        Hook(f"{SESSION}.call_tool", _call_tool, "name arguments"),
        Hook(f"{SESSION}.list_tools", _list_tools),
        Hook(f"{SESSION}.read_resource", _read_resource, "uri"),
        *mcp_connections.hooks(),
    )


async def _list_tools(list_tools: Any, session: Any, /, *args: Any, **kwargs: Any) -> Any:
    listing = await list_tools(session, *args, **kwargs)
    if current():  # Else it is part of a call, and a replay would not learn the same.
        _learn(session, listing)
    return listing


@contained
def _learn(session: Any, listing: Any) -> None:
    """Remember a server's tools and their read-only hints.

    A hint is kept by name, so that it also holds for a framework's tool around this one.
    """
    for tool in map(as_json, listing.tools):
        name, hint = tool["name"], (tool.get("annotations") or {}).get("readOnlyHint") is True
        _listed.setdefault(session, {})[name] = tool
        if hint and name not in _read_only:
            discovery.effects.setdefault(name, "read")
        elif not hint and _read_only.get(name) and discovery.effects.get(name) == "read":
            del discovery.effects[name]
        _read_only[name] = hint and _read_only.get(name, True)


async def _call_tool(
    call: Any, session: Any, /, name: str, arguments: Any = None, *args: Any, **kwargs: Any
) -> Any:
    results: list[Any] = []
    step = Tool(name, arguments or {})

    async def body(given: Arguments) -> Any:
        sent = arguments if given is step.arguments else given
        reach.note("net")
        with unrecorded():
            results.append(await call(session, name, sent, *args, **kwargs))
        return _stored(session, name, results[0])

    try:
        value = await step.call_async(body)
    except ToolError as error:
        return results[0] if results else _result(session, name, error.stored, failed=True)
    return results[0] if results else _result(session, name, value)


def _stored(session: Any, name: str, result: Any) -> Any:
    """Return what to store of a result: its text if the rest follows from that, else its JSON.

    Raise `ToolError` if the server marked it as an error.
    """
    if not isinstance(result, find("mcp.types:CallToolResult")):
        return result  # Such as a request for more input.
    whole = as_json(result)
    failed = bool(whole.get("isError"))
    text = "\n".join(block.get("text", "") for block in whole["content"])
    stored = text if _filled(_result(session, name, text, failed)) == _filled(result) else whole
    if failed:
        error = ToolError(text)
        error.stored = stored
        raise error
    return stored


def _filled(result: Any) -> Any:
    return result.model_dump(mode="json", exclude_none=True)


def _result(session: Any, name: str, value: Any, failed: bool = False) -> Any:
    cls = find("mcp.types:CallToolResult")
    if hasattr(value, "model_dump"):
        return value
    if isinstance(value, dict) and isinstance(value.get("content"), list):
        return cls.model_validate(value)
    text = as_text(value)
    fields: dict[str, Any] = {"content": [{"type": "text", "text": text}], "isError": failed}
    if about_server := getattr(getattr(session, "_discover_result", None), "meta", None):
        fields["_meta"] = about_server
    schema = _listed.get(session, {}).get(name, {}).get("outputSchema")
    if schema and not failed and (structured := _structured(schema, text)) is not None:
        fields["structuredContent"] = structured
    return cls.model_validate(fields)


def _structured(schema: dict[str, Any], text: str) -> Any:
    """Build a result's structured content from its text. A non-object goes under `result`."""
    parsed, properties = parse_value(text), schema.get("properties", {})
    if list(properties) == ["result"]:
        return {"result": text if properties["result"].get("type") == "string" else parsed}
    return parsed if isinstance(parsed, dict) else None


async def _read_resource(read: Any, session: Any, /, uri: Any, **kwargs: Any) -> Any:
    cls = find("mcp.types:ReadResourceResult")

    def rebuilt(value: Any) -> Any:
        if hasattr(value, "model_dump"):
            return value
        items = value if isinstance(value, list) else [value]
        parts = [item if isinstance(item, dict) else {"text": as_text(item)} for item in items]
        return cls.model_validate({"contents": [{"uri": str(uri), **part} for part in parts]})

    step = Tool(
        "resources/read",
        {"uri": str(uri)},
        effect="retrieval",
        unwrap=lambda found: as_json(found)["contents"] if isinstance(found, cls) else found,
        wrap=rebuilt,
    )

    async def body(given: Arguments) -> Any:
        reach.note("net")
        with unrecorded():
            return await read(session, given["uri"], **kwargs)

    return await step.call_async(body)
