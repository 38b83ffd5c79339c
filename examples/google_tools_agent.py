"""A support agent on the automatic function calling of Google's SDK. It needs google-genai."""

from google import genai

client = genai.Client()


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return {"id": order_id, "status": "lost", "total": 89.0}


def refund(order_id: str) -> str:
    """Refund an order in full."""
    print(f"(money is sent for {order_id})")
    return "refunded"


def support(question):
    config = {
        "system_instruction": "Refund an order only if it is lost.",
        "tools": [lookup_order, refund],
    }
    return client.chats.create(model="gemini-3.8-flash", config=config).send_message(question).text


print(support("Order A-17 never came."))
