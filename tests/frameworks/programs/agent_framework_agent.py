import asyncio

import shop
from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient

FRAMEWORK = {
    "title": "Microsoft Agent Framework",
    "distribution": "agent-framework-core",
    "env": "kits",
    "delegate": ("researcher", {"task": "Please handle case-research."}),
}

client = OpenAIChatCompletionClient(
    model="gpt-4o-mini", function_invocation_configuration={"include_detailed_errors": True}
)
researcher = Agent(client, shop.RESEARCHER, name="researcher", tools=[shop.check_stock])
tools = [shop.lookup_order, shop.refund, researcher.as_tool()]
support = Agent(client, shop.SUPPORT, name="support", tools=tools)


async def streamed(question):
    return "".join([update.text async for update in support.run(question, stream=True)])


loop = asyncio.new_event_loop()
shop.main(
    lambda question: loop.run_until_complete(support.run(question)).text,
    lambda question: loop.run_until_complete(streamed(question)),
)
