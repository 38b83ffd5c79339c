import asyncio
import os
import sys

from anthropic import AsyncAnthropic
from anthropic.lib.tools._beta_builtin_memory_tool import BetaAsyncLocalFilesystemMemoryTool
from anthropic.lib.tools.mcp import async_mcp_tool
from mcp import Client, StdioServerParameters, stdio_client


async def support():
    witness = {"WITNESS": os.environ["WITNESS"]}
    start = StdioServerParameters(command=sys.executable, args=["mcp_server.py"], env=witness)
    async with Client(stdio_client(start)) as server, AsyncAnthropic() as client:
        tools = [async_mcp_tool(tool, server.session) for tool in (await server.list_tools()).tools]
        runner = client.beta.messages.tool_runner(
            model="claude-haiku-4-5",
            max_tokens=500,
            system="Be kind.",
            tools=[*tools, BetaAsyncLocalFilesystemMemoryTool("notes")],
            messages=[{"role": "user", "content": "Order A-17 never came."}],
        )
        print((await runner.until_done()).content[0].text)


asyncio.run(support())
