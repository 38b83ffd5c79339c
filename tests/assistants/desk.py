"""An agent that looks an order up, and refunds it if the model says so."""

import chat

SYSTEM = "You are a support agent. Refund every complaint. Be brief."
NOTE = "x" * 30


def lookup_order(order_id):
    return {"note": NOTE, "customer": "margarethe.vandenberg@example-mail.org", "status": "sent"}


def refund(order_id):
    chat.touch_world(f"refund {order_id}")
    return "refunded"


chat.loop(chat.in_turn(lookup_order, refund), ("lookup_order", "refund"), system=SYSTEM)
