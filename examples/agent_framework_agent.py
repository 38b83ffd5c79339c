"""A support agent on Microsoft Agent Framework. It needs agent-framework-openai."""

import asyncio

from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


support = Agent(
    OpenAIChatCompletionClient(model="gpt-5.4-mini"),
    "Refund an order only if it is lost.",
    name="support",
    tools=[lookup_order, refund],
)
print(asyncio.run(support.run("Order A-17 never came.")))
