"""A streaming agent on plain HTTP, with personal data in its prompt: `mailer.py ADDRESS`."""

import json
import os
import sys
import uuid
from dataclasses import dataclass

import httpx


@dataclass
class Customer:
    email: str
    card: str
    ssn: str


def find_customer(email):
    return Customer(email, "4111 1111 " + "1111 1111", "078-05-" + "1120")


def charge(card):
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as ledger:
            print("charge", card, file=ledger)
    return "charged"


def ask(messages):
    tools = [{"type": "function", "function": {"name": n}} for n in ("find_customer", "charge")]
    body = {"model": "gpt-4o", "stream": True, "messages": messages, "tools": tools}
    call = {"id": "", "name": "", "arguments": ""}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with httpx.stream("POST", url, json=body) as response:
        for line in response.iter_lines():
            for choice in json.loads(line[6:])["choices"] if line.startswith("data: {") else ():
                for letter in choice["delta"].get("content") or "":
                    print(letter, end="")
                for piece in choice["delta"].get("tool_calls", ()):
                    for name in call:
                        call[name] += piece.get(name) or piece["function"].get(name) or ""
    return call


messages = [
    {"role": "system", "content": f"Files are in {os.path.expanduser('~')}/mail. {uuid.uuid4()}"},
    {"role": "user", "content": f"Bill {sys.argv[1]}."},
]
while (call := ask(messages))["name"]:
    value = globals()[call["name"]](**json.loads(call["arguments"]))
    result = json.dumps(vars(value)) if isinstance(value, Customer) else value
    asked = {"id": call.pop("id"), "type": "function", "function": call}
    messages.append({"role": "assistant", "tool_calls": [asked]})
    messages.append({"role": "tool", "tool_call_id": asked["id"], "content": result})
