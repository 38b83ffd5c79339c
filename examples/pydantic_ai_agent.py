"""A support agent on Pydantic AI. It needs pydantic-ai-slim[openai]."""

from pydantic_ai import Agent

support = Agent("openai:gpt-5.4-mini", instructions="Refund an order only if it is lost.")


@support.tool_plain
def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


@support.tool_plain
def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


print(support.run_sync("Order A-17 never came.").output)
