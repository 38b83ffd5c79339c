"""A support agent on AutoGen. It needs autogen-agentchat and autogen-ext[openai]."""

import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


async def main():
    # AutoGen does not know this model, and has to be told what it can do.
    abilities = ("vision", "function_calling", "json_output", "structured_output")
    info = {"family": "gpt-5", **dict.fromkeys(abilities, True)}
    client = OpenAIChatCompletionClient(model="gpt-5.4-mini", model_info=info)
    support = AssistantAgent(
        "support",
        client,
        system_message="Refund an order only if it is lost.",
        tools=[lookup_order, refund],
        max_tool_iterations=5,
    )
    result = await support.run(task="Order A-17 never came.")
    print(result.messages[-1].content)
    await client.close()


asyncio.run(main())
