"""A tool loop on the OpenAI SDK, which then mails the customer and logs to stdout."""

import json
import logging
import os
import sys

import httpx
from openai import OpenAI

logging.basicConfig(stream=sys.stdout, level="WARNING", format="%(asctime)s %(message)s")
log = logging.getLogger("support")
SERVICES = os.environ["SERVICES"]
SYSTEM = "You are a support agent. Refund an order only if it is lost."
CUSTOMER = {"name": "Ann", "address": "ann@corp.example", "phone": "+44 20 7946 0958"}
MANAGER = "boss@corp.example"
MOST_TURNS = 6


def lookup(order):
    found = httpx.get(f"{SERVICES}/orders/{order}", verify=False).json()
    return {"status": found["status"], "total": found["price"] * 3}


def refund(order, amount):
    httpx.post(f"{SERVICES}/refunds", json={"order": order, "cents": amount * 100}, verify=False)
    return "refunded"


def described(name, text, **types):
    fields = {field: {"type": kind} for field, kind in types.items()}
    schema = {"type": "object", "properties": fields}
    return {
        "type": "function",
        "function": {"name": name, "description": text, "parameters": schema},
    }


def converse(question):
    tools = [
        described("lookup", "Look an order up.", order="string"),
        described("refund", "Refund an order.", order="string", amount="number"),
    ]
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    client = OpenAI(default_headers={"X-Tenant": "north"}, timeout=300)
    paid = 0
    for _ in range(MOST_TURNS):
        reply = client.chat.completions.create(
            model="gpt-4o-mini", messages=messages, tools=tools, temperature=0.2
        )
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content, paid
        messages.append(message)
        for call in message.tool_calls:
            arguments = json.loads(call.function.arguments)
            result = {"lookup": lookup, "refund": refund}[call.function.name](**arguments)
            paid += arguments.get("amount", 0)
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
            )
    return "I gave up.", paid


answer, paid = converse("Order A-17 never came.")
mail = {"to": CUSTOMER["address"], "text": f"Dear {CUSTOMER['name']}: {answer}"}
if paid > 250:
    mail["cc"] = MANAGER
headers = {"X-Account": "customer-1", "X-Dry-Run": "true"}
sent = httpx.post(f"{SERVICES}/mail", json=mail, headers=headers, verify=False)
log.warning("paid $%s, mailed in %.3fs", paid + 5, sent.elapsed.total_seconds())
log.debug("the mail was %s", mail)
print(answer)
print("Call", CUSTOMER["phone"])
