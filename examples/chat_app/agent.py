"""A shop's support agent. Each call of `recorded_answer` is a run, which a fork can repeat."""

import json

from openai import OpenAI

import playhead

SYSTEM = "You are a shop's support agent. Refund an order only if it is lost."
ORDER_ID = {"type": "object", "properties": {"order_id": {"type": "string"}}}
client = OpenAI()


@playhead.tool(effect="read")
def lookup_order(order_id: str) -> dict:
    return {"id": order_id, "status": "lost", "total": 89.0}


@playhead.tool(effect="write")
def refund(order_id: str) -> dict:
    return {"refunded": order_id}


TOOLS = {"lookup_order": lookup_order, "refund": refund}
OFFERED = [{"type": "function", "function": {"name": n, "parameters": ORDER_ID}} for n in TOOLS]


@playhead.record
def recorded_answer(message: str, history: list[dict], user: str) -> tuple[str, str]:
    """The reply, and the id of its run."""
    with playhead.record("support", user=user) as run:  # The same run, which now has an owner.
        return answer(message, history), run.id


def answer(message: str, history: list[dict]) -> str:
    messages = [{"role": "system", "content": SYSTEM}, *history]
    messages.append({"role": "user", "content": message})
    while True:
        done = client.chat.completions.create(
            model="gpt-5.4-mini", messages=messages, tools=OFFERED
        )
        reply = done.choices[0].message
        if not reply.tool_calls:
            return reply.content
        messages.append(reply.model_dump(exclude_none=True))
        for call in reply.tool_calls:
            result = TOOLS[call.function.name](**json.loads(call.function.arguments))
            messages.append(
                {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)}
            )
