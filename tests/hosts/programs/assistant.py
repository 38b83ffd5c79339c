"""The agent that each host serves. It holds a lock, so it cannot be stored or copied."""

import json
import os
import threading

import requests

TOOLS = [{"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}]


def refund(order):
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as file:
            file.write(f"refund {order}\n")
    return "refunded"


class Assistant:
    def __init__(self, system="Help.", key=None, tool=refund):
        self.messages, self.lock = [{"role": "system", "content": system}], threading.Lock()
        self.key, self.tool = key or os.environ["OPENAI_API_KEY"], tool

    def ask(self, text):
        self.messages.append({"role": "user", "content": text})
        while True:
            reply = requests.post(
                os.environ["OPENAI_BASE_URL"] + "/chat/completions",
                json={"model": "gpt-4o-mini", "messages": self.messages, "tools": TOOLS},
                headers={"Authorization": f"Bearer {self.key}"},
            ).json()["choices"][0]["message"]
            self.messages.append(reply)
            if not reply.get("tool_calls"):
                return reply["content"]
            for call in reply["tool_calls"]:
                result = self.tool(**json.loads(call["function"]["arguments"]))
                self.messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": result}
                )
