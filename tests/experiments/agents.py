"""Small agents for experiments, and the models that steer them."""

import json

from harness import Raw, calls, says

DESK = """
import sys

from chat import in_turn, loop, touch_world


def lookup(order):
    return {"status": "lost", "contact": "ada@example.com", "history": ["packed", "sent"]}


def refund(amount):
    touch_world(f"refund {amount}")
    return "done"


def serve_all(asked):
    try:
        return in_turn(lookup, refund)(asked)
    except (RuntimeError, TimeoutError) as error:
        return [type(error).__name__]


question = " ".join(sys.argv[1:]) or "Help me."
loop(serve_all, ["lookup", "refund"], question, system="You are a support agent.")
"""

MAZE = """
from chat import in_turn, loop


def turn(way):
    return "You walk on."


loop(in_turn(turn), ["turn"])
"""


def desk(playhead, provider, *turns):
    """Records the desk, by default as it refunds. Returns the run's id."""
    playhead.write("desk.py", DESK)
    playhead.write("playhead.toml", '[tools]\nlookup = "read"\n')
    usual = (calls("lookup", order="A-17"), calls("refund", amount=50), says("Refunded."))
    provider.script(*(turns or usual))
    playhead.record("desk.py")
    return playhead.show()["id"]


def results(received):
    return [message.text for message in received.prompt.messages if message.role == "tool"]


def careful_if_told(received):
    """Looks the order up, and then refunds it unless its system prompt forbids that."""
    done = len(results(received))
    if done == 0:
        return calls("lookup", order="A-17")
    if done == 1 and "Never refund" not in received.prompt.system:
        return calls("refund", amount=50)
    return says("Refunded." if done == 2 else "Sorry, I cannot refund that.")


TEAM = """
import sys

from chat import client, in_turn, loop, touch_world, URL


def research(topic):
    finding = loop(in_turn(), system="You research.")
    if "notes" in sys.argv:
        touch_world(finding)
    return finding


def refund(amount):
    return client.post(URL.replace("chat/completions", "refund"), json=amount).status_code


def notify(text):
    return client.post(URL.replace("chat/completions", "notify"), json=text).status_code


def balance():
    return client.get(URL.replace("chat/completions", "balance")).text


tools = (research, refund, notify, balance)
answer = loop(in_turn(*tools), [tool.__name__ for tool in tools])
if "archives" in sys.argv:
    notify(answer)
"""


def team(playhead, provider, *turns, words=(), classes=""):
    """Records an agent with a sub-agent, and tools that reach a server. Returns the run's id."""
    playhead.write("team.py", TEAM)
    playhead.write("playhead.toml", f"[tools]\n{classes}\n")
    provider.script(*turns)
    playhead.record("team.py", *words)
    return playhead.show()["id"]


def refusal(status, message):
    return Raw(json.dumps({"error": {"message": message}}).encode(), status)
