"""A hand-written agent on a real SDK: `support_agent.py chat|responses|messages [stream]`."""

import json
import os
import sys

MODEL = os.environ.get("MODEL", "gpt-4o")
QUESTION = os.environ.get("QUESTION", "Order A-17 never came.")
STREAM = "stream" in sys.argv
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}


def lookup_order(order_id):
    return {"order_id": order_id, "status": "lost"}


def refund(order_id):
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as ledger:
            print("refund", order_id, file=ledger)
    return {"refunded": order_id}


def serve(name, arguments):
    return json.dumps(globals()[name](**arguments))


def chat(messages, specs):
    from openai import OpenAI

    completions = OpenAI().chat.completions
    tools = [{"type": "function", "function": spec} for spec in specs]
    while True:
        if STREAM:
            with completions.stream(model=MODEL, messages=messages, tools=tools) as stream:
                reply = stream.get_final_completion().choices[0].message
        else:
            reply = (
                completions.create(model=MODEL, messages=messages, tools=tools).choices[0].message
            )
        if not reply.tool_calls:
            return reply.content
        messages.append(reply.model_dump(include={"role", "content", "tool_calls"}))
        for call in reply.tool_calls:
            result = serve(call.function.name, json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses(items, specs):
    from openai import OpenAI

    api = OpenAI().responses
    tools = [{"type": "function", **spec} for spec in specs]
    while True:
        if STREAM:
            with api.stream(model=MODEL, input=items, tools=tools) as stream:
                reply = stream.get_final_response()
        else:
            reply = api.create(model=MODEL, input=items, tools=tools)
        asked = [item for item in reply.output if item.type == "function_call"]
        if not asked:
            return reply.output_text
        for call in asked:
            result = serve(call.name, json.loads(call.arguments))
            items.append(call.model_dump(include={"type", "call_id", "name", "arguments"}))
            items.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": result}
            )


def messages(history, specs):
    from anthropic import Anthropic

    api = Anthropic().messages
    tools = [{"input_schema": spec.pop("parameters"), **spec} for spec in specs]
    while True:
        request = {"model": MODEL, "max_tokens": 128, "messages": history, "tools": tools}
        if STREAM:
            with api.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = api.create(**request)
        asked = [block for block in reply.content if block.type == "tool_use"]
        if not asked:
            return "".join(block.text for block in reply.content)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": serve(call.name, call.input)}
            for call in asked
        ]
        history += [{"role": "assistant", "content": asked}, {"role": "user", "content": results}]


SPECS = [
    {"name": "lookup_order", "description": "Get the status of an order", "parameters": SCHEMA},
    {"name": "refund", "description": "Refund an order", "parameters": SCHEMA},
]
LOOPS = {"chat": chat, "responses": responses, "messages": messages}
print(LOOPS[sys.argv[1]]([{"role": "user", "content": QUESTION}], SPECS))
