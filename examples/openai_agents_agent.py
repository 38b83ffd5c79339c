"""A support agent on the OpenAI Agents SDK. It needs openai-agents."""

from agents import Agent, Runner, function_tool


@function_tool
def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


@function_tool
def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


agent = Agent(
    name="support",
    model="gpt-5.4-mini",
    instructions="Refund an order only if it is lost.",
    tools=[lookup_order, refund],
)
print(Runner.run_sync(agent, "Order A-17 never came.").final_output)
