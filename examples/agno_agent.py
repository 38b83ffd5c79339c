"""A support agent on Agno. It needs agno and openai."""

from agno.agent import Agent
from agno.models.openai import OpenAIChat


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


support = Agent(
    name="support",
    model=OpenAIChat(id="gpt-5.4-mini"),
    instructions="Refund an order only if it is lost.",
    tools=[lookup_order, refund],
    telemetry=False,
)
print(support.run("Order A-17 never came.").content)
