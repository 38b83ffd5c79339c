"""Serves the tools over stdio, on the official MCP SDK."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from playhead import __version__
from playhead.cli.assistants.answers import as_data, page_of, pages_of
from playhead.cli.assistants.limits import Limits
from playhead.cli.assistants.tools import TOOLS, Call, Tool
from playhead.model.errors import PlayheadError

# The last answer, by its question. Its later pages come from here, so they fit the first.
_Pages = dict[str, list[str]]

_INSTRUCTIONS = (
    "Playhead debugs LLM agents. Record one in a shell with `playhead run PROGRAM`. Read the run "
    "with show and why. Give blame a check that is true of a good run, such as "
    "not called('refund') or 'sorry' in output, and it finds the cause by experiment. Try the fix "
    "with fork, make it in the code, and hold it with keep and test. Where an answer suggests a "
    "command, its flags are the arguments of the tool of that name."
)


def serve(limits: Limits) -> None:
    """Answer one client on stdin and stdout, until it leaves."""
    one_at_a_time = threading.Lock()  # So that two calls cannot spend the same money.
    latest: _Pages = {}

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool, limits) for tool in TOOLS.values()])

    async def call_tool(
        context: ServerRequestContext[Any], asked: types.CallToolRequestParams
    ) -> types.CallToolResult:
        loop, cancel = asyncio.get_running_loop(), threading.Event()

        def on_progress(done: int, total: int | None, text: str) -> None:
            if not cancel.is_set():
                report = context.session.report_progress(done, total, text)
                asyncio.run_coroutine_threadsafe(report, loop)

        def work() -> tuple[str, bool]:
            if not (tool := TOOLS.get(asked.name)):
                return f"There is no such tool. There are: {', '.join(TOOLS)}.", True
            with nullcontext() if tool.reads_only else one_at_a_time:
                if cancel.is_set():
                    return "It was cancelled.", True
                try:
                    call = Call(limits=limits, on_progress=on_progress, cancel=cancel)
                except PlayheadError as error:  # The settings cannot be read.
                    return str(error), True
                return _answer(tool, call, asked.arguments or {}, latest)

        try:
            text, is_error = await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        finally:
            cancel.set()
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    server = Server(
        "playhead",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (requests, answers):
            await server.run(requests, answers, server.create_initialization_options())

    anyio.run(run)
    with one_at_a_time:  # A call that was under way ends its programs first.
        pass


def _answer(
    tool: Tool, call: Call, arguments: Mapping[str, Any], latest: _Pages
) -> tuple[str, bool]:
    """Return a call's text, and whether it is an error. An error may quote a run too."""
    try:
        keywords, number = tool.keywords(arguments), int(arguments.get("page") or 1)
        question = f"{tool.name} {sorted(keywords.items())}"
        pages = (number > 1 and latest.get(question)) or tool.run(call, **keywords)
        latest.clear()
        latest[question] = pages
        text, more = page_of(pages, number)
    except PlayheadError as error:
        return as_data(pages_of(call.hiding.report(str(error)))[0]), True
    if not tool.reads_only and pages[1:]:  # Asking again would do the work again.
        return as_data(f"{text}\n…\n{pages[-1][-1000:]}"), False
    return f"{as_data(text)}\n{more}".rstrip(), False


def _described(tool: Tool, limits: Limits) -> types.Tool:
    really_runs = bool(limits.rerun or set(limits.allow) - {"sandbox"})
    hints = types.ToolAnnotations(
        read_only_hint=tool.reads_only,
        # `accept` replaces a case.
        destructive_hint=not tool.reads_only and (really_runs or "accept" in tool.takes),
        open_world_hint=not tool.reads_only,  # It asks a model.
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints
    )
