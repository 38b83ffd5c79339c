"""Hooks the Claude Agent SDK's in-process tools. Its child CLI goes through the proxy."""

from __future__ import annotations

import os
import re
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from playhead.model.values import as_text
from playhead.runtime.context import contained, process, unrecorded
from playhead.runtime.frameworks.adapter import Arguments, Tool, shallow_copy
from playhead.runtime.hooking import Hook, hook
from playhead.workspace import tool_marks

_TRANSPORT = "claude_agent_sdk._internal.transport.subprocess_cli:SubprocessCLITransport"
_servers: WeakKeyDictionary[Any, list[_Handler]] = WeakKeyDictionary()


class _Handler:
    """Runs a tool's handler as a step, under the name that the model has for it."""

    def __init__(self, tool: Any, server: str) -> None:
        self.tool, self.server = tool, server  # The server's key in the options, once it is known.

    @property
    def name(self) -> str:
        return re.sub(r"[^\w-]", "_", f"mcp__{self.server}__{self.tool.name}", flags=re.ASCII)

    async def __call__(self, arguments: Arguments) -> Any:
        hints = self.tool.annotations and self.tool.annotations.model_dump(by_alias=True)
        step = Tool(
            self.name,
            arguments,
            effect="read" if hints and hints.get("readOnlyHint") else None,
            unwrap=_text_of,
            wrap=_result_of,
        )
        return await step.call_async(self.tool.handler)


def install(module: ModuleType) -> None:
    hook(
        Hook("claude_agent_sdk:create_sdk_mcp_server", _create_server, "name version tools"),
        Hook(f"{_TRANSPORT}.__init__", _create_transport, "prompt options"),
    )


def _create_server(create: Any, /, name: str, version: str = "1.0.0", tools: Any = None) -> Any:
    handlers = [_Handler(tool, name) for tool in tools or ()]
    config = create(name, version, [shallow_copy(each.tool, handler=each) for each in handlers])
    _servers[config["instance"]] = handlers
    return config


def _create_transport(create: Any, transport: Any, /, prompt: Any, options: Any) -> None:
    create(transport, prompt, options)
    _tell_proxy(options)


@contained
def _tell_proxy(options: Any) -> None:
    """Name the tools that are served here, and the directory in which the others will work."""
    configs = options.mcp_servers if isinstance(options.mcp_servers, dict) else {}
    with unrecorded():
        for key, config in configs.items():
            for handler in _servers.get(config["instance"], ()) if "instance" in config else ():
                handler.server = key
                tool_marks.add(process.handshake, "served", handler.name)
        tool_marks.add(process.handshake, "directories", os.path.abspath(options.cwd or "."))


def _text_of(result: Any) -> Any:
    """Return a result that is one text as that text, and any other as it is."""
    match result:
        case {"content": [{"type": "text", "text": str(text)} as block]} if len(result) == 1:
            return text if len(block) == 2 else result
    return result


def _result_of(value: Any) -> Any:
    if isinstance(value, dict) and isinstance(value.get("content"), list):
        return value
    return {"content": [{"type": "text", "text": as_text(value)}]}
