"""An agent with a tool that reads, two that write, and one that is an agent itself."""

import os

from chat import client, in_turn, loop, touch_world


def lookup(order):
    touch_world(f"lookup {order}")
    return {"status": "lost"}


def refund(amount):
    touch_world(f"refund {amount}")
    return client.post(os.environ["PROVIDER"] + "/pay", json={"amount": amount}).json()


def balance():
    touch_world("balance")
    return sum(line.startswith("refund") for line in open("ledger.txt"))


def consult(question):
    return loop(in_turn(lookup), ["lookup"], question, system="You are an expert.")


def serve_all(asked):
    try:
        return in_turn(lookup, refund, balance, consult)(asked)
    except RuntimeError as error:
        return [f"failed: {error}"]


loop(serve_all, ["lookup", "refund", "balance", "consult"])
