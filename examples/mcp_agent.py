"""A support agent whose tools are on an MCP server. It needs mcp 2 and openai."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client
from openai import OpenAI

SERVER = StdioServerParameters(
    command=sys.executable, args=[str(Path(__file__).with_name("mcp_server.py"))]
)


async def main():
    messages = [
        {"role": "system", "content": "Refund an order only if it is lost."},
        {"role": "user", "content": "Order A-17 never came."},
    ]
    async with Client(stdio_client(SERVER)) as shop:
        tools = [
            {"type": "function", "function": {"name": tool.name, "parameters": tool.input_schema}}
            for tool in (await shop.list_tools()).tools
        ]
        create = OpenAI().chat.completions.create
        while True:
            reply = create(model="gpt-5.4-mini", messages=messages, tools=tools).choices[0].message
            if not reply.tool_calls:
                return reply.content
            messages.append(reply)
            for call in reply.tool_calls:
                arguments = json.loads(call.function.arguments)
                text = (await shop.call_tool(call.function.name, arguments)).content[0].text
                messages.append({"role": "tool", "tool_call_id": call.id, "content": text})


print(asyncio.run(main()))
