"""A support agent on LangGraph. It needs langchain and langchain-openai."""

from langchain.agents import create_agent


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


agent = create_agent(
    "openai:gpt-5.4-mini",
    tools=[lookup_order, refund],
    system_prompt="Refund an order only if it is lost.",
    name="support",
)
state = agent.invoke({"messages": [("user", "Order A-17 never came.")]})
print(state["messages"][-1].text)
