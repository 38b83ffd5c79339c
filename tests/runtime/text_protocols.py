"""An agent with no native tool calls, which acts on several kinds of text."""

import json
import re
import sys

from chat import client, complete, request, touch_world


def ran(line):
    touch_world(line)
    print("ran", line, file=sys.stderr)
    return f"did {line}"


def audit(order):
    return order


def refund(order):
    return ran(f"refund {audit(order)}")


def billing(question):
    return ran("billing")


class Desk:
    def cancel(self, order):
        return ran(f"cancel {order}")


def dispatch(name, arguments):
    if name == "ship":
        return ran(f"ship {arguments['order']}")
    return "unknown"


def parse(text):
    return re.search(r"Action: (\S+)\nAction Input: (.*)", text)


def note(line):
    return line


TOOLS = {"refund": refund, "look-up": lambda order: ran(f"look-up {order}")}


def act(text):
    note("acting")
    if found := parse(text):
        return TOOLS[found[1].lower()](found[2])
    if found := re.search(r"<tool>(\w+)</tool><order>(.*)</order>", text):
        return getattr(Desk(), found[1])(found[2])
    if found := re.search(r"```python\n(.*)```", text, re.DOTALL):
        exec(found[1], {"refund": refund})
        return "executed"
    if text.startswith("{"):
        said = json.loads(text)
        if "route" in said:
            return globals()[said["route"]]("Why so much?")
        return dispatch(said["tool"], said["args"])
    return None


def turn(messages):
    return act(complete(messages)["content"])


def streamed_turn(messages):
    """Acts as soon as an action is whole, while the stream is still open."""
    text = ""
    with client.stream("POST", **request(messages, stream=True)) as response:
        for line in response.iter_lines():
            if line.startswith("data: {"):
                for choice in json.loads(line[6:])["choices"]:
                    text += choice["delta"].get("content") or ""
            if "\nObservation" in text:
                return act(text)
    return act(text)


messages = [{"role": "user", "content": "Help me."}]
while result := (streamed_turn if "stream" in sys.argv else turn)(messages):
    print(result)
    messages.append({"role": "user", "content": result})
refund("Z-0")  # The program's own idea.
