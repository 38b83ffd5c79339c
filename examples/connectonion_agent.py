"""A support agent on ConnectOnion. It needs connectonion."""

from connectonion import Agent


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


support = Agent(
    "support",
    model="gpt-5.4-mini",
    system_prompt="Refund an order only if it is lost.",
    tools=[lookup_order, refund],
    quiet=True,
    log=False,
)
print(support.input("Order A-17 never came."))
