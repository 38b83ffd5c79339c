import asyncio
import os
import sys

from autogen_agentchat.agents import AssistantAgent, CodeExecutorAgent
from autogen_agentchat.conditions import SourceMatchTermination
from autogen_agentchat.teams import RoundRobinGroupChat, Swarm
from autogen_core.memory import ListMemory, MemoryContent
from autogen_core.models import SystemMessage
from autogen_ext.code_executors.local import LocalCommandLineCodeExecutor
from autogen_ext.models.openai import OpenAIChatCompletionClient
from autogen_ext.tools.mcp import McpWorkbench, StdioServerParams


class Searched(ListMemory):
    """It searches, as the memories over vector stores do."""

    async def update_context(self, context):
        found = await self.query("Lost orders?")
        await context.add_message(SystemMessage(content=found.results[0].content))
        return await ListMemory().update_context(context)


async def main():
    client = OpenAIChatCompletionClient(model="gpt-4o-mini-2024-07-18")
    memory = Searched(memory_contents=[MemoryContent(content="Refund.", mime_type="text/plain")])
    witness = {"WITNESS": os.environ["WITNESS"]}
    server = StdioServerParams(
        command=sys.executable, args=["mcp_server.py"], read_timeout_seconds=120, env=witness
    )
    async with McpWorkbench(server) as workbench:
        triage = AssistantAgent("triage_agent", client, handoffs=["billing"], memory=[memory])
        billing = AssistantAgent("billing", client, workbench=workbench, max_tool_iterations=3)
        last = SourceMatchTermination(["billing"])
        desk = Swarm([triage, billing], name="desk", termination_condition=last)
        script = (await desk.run(task="Order A-17 never came.")).messages[-1]
    runner = CodeExecutorAgent("runner", LocalCommandLineCodeExecutor(work_dir="."))
    result = await RoundRobinGroupChat([runner], max_turns=1).run(task=script)
    print(result.messages[-1].content.strip())
    await client.close()


asyncio.run(main())
