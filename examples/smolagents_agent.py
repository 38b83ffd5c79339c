"""A support agent on smolagents. It needs smolagents[openai]."""

from smolagents import OpenAIModel, ToolCallingAgent, tool


@tool
def lookup_order(order_id: str) -> dict:
    """Look up an order.

    Args:
        order_id: The order's id.
    """
    return {"id": order_id, "status": "lost", "total": 89.0}


@tool
def refund(order_id: str) -> str:
    """Refund an order in full.

    Args:
        order_id: The order's id.
    """
    print(f"(money is sent for {order_id})")
    return "refunded"


support = ToolCallingAgent(
    [lookup_order, refund],
    OpenAIModel("gpt-5.4-mini"),
    name="support",
    instructions="Refund an order only if it is lost.",
    verbosity_level=0,
)
print(support.run("Order A-17 never came."))
