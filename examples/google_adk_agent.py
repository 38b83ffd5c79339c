"""A support agent on Google's Agent Development Kit. It needs google-adk."""

import asyncio

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


support = Agent(
    name="support",
    model="gemini-3.8-flash",
    instruction="Refund an order only if it is lost.",
    tools=[lookup_order, refund],
)
asyncio.run(InMemoryRunner(support).run_debug("Order A-17 never came."))
