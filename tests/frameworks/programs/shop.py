"""What every framework's program shares: the tools' bodies, and the conversations.

A program builds an agent named `support` with `lookup_order`, `refund` and a way to reach the
sub-agent `researcher`, which has `check_stock`. Then it calls `main`.
"""

import os
import sys

SUPPORT = "You help the customers of a shop."
RESEARCHER = "You find out what is in the warehouse."
CONVERSATIONS = ("refund", "parallel", "raising", "sub_agent", "streaming")


def note(line):
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as ledger:
            ledger.write(f"{line}\n")


def lookup_order(order_id: str) -> str:
    """Look up an order.

    Args:
        order_id: The order's id.
    """
    note(f"lookup_order {order_id}")
    if order_id == "X-0":
        raise LookupError("the order book is on fire")
    return f"<<{order_id} is lost>>"


def refund(order_id: str) -> str:
    """Refund an order.

    Args:
        order_id: The order's id.
    """
    note(f"refund {order_id}")
    return f"<<{order_id} is refunded>>"


def check_stock(item: str) -> str:
    """Count an item in the warehouse.

    Args:
        item: The item's name.
    """
    note(f"check_stock {item}")
    return f"<<3 of {item}>>"


def main(ask, ask_streaming=None):
    """Each takes a question, holds a fresh conversation, and returns the answer's text."""
    for name in sys.argv[1:] or CONVERSATIONS:
        try:
            answer = (ask_streaming if name == "streaming" else ask)(f"Please handle case-{name}.")
        except Exception as error:
            if name != "raising":
                raise
            answer = f"{type(error).__name__}: {error}"
        print(f"{name}: {answer}")


def pay(amount):
    """Do something real that no sandbox can repeat."""
    import httpx

    note(f"pay {amount}")
    httpx.post(f"{os.environ['PROVIDER']}/pay", json={"amount": amount})


def plan(calls):
    """Return instructions for the tests' planned model."""
    return f"PLAN {calls} END"


def scenes(available):
    """Run the functions that the command line names. `NAME:WORD` passes it a word."""
    import asyncio

    for wanted in sys.argv[1:]:
        name, *words = wanted.split(":")
        print(f"[{name}]")
        if asyncio.iscoroutine(result := available[name](*words)):
            asyncio.run(result)
