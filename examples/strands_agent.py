"""A support agent on Strands Agents. It needs strands-agents[openai]."""

from strands import Agent, tool
from strands.models.openai import OpenAIModel


@tool
def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


@tool
def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


support = Agent(
    OpenAIModel(model_id="gpt-5.4-mini"),
    name="support",
    system_prompt="Refund an order only if it is lost.",
    tools=[lookup_order, refund],
)
support("Order A-17 never came.")
