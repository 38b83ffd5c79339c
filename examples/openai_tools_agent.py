"""A support agent on the tool runner of OpenAI's SDK. It needs openai."""

import json

from openai import OpenAI
from openai.lib.responses_tool_runner import RegisteredFunction, ResponsesToolRunner

ORDER = {"type": "object", "properties": {"order_id": {"type": "string"}}}


def find(arguments):
    return json.dumps({"id": arguments["order_id"], "status": "lost", "total": 89.0})


def pay_back(arguments):
    print(f"(money is sent for {arguments['order_id']})")
    return "refunded"


def tool(name, description, function):
    spec = {"type": "function", "name": name, "description": description, "parameters": ORDER}
    return RegisteredFunction({**spec, "strict": False}, function)


def support(question):
    lookup = tool("lookup_order", "Look up an order.", find)
    refund = tool("refund", "Refund an order in full.", pay_back)
    params = {
        "model": "gpt-6-luna",
        "instructions": "Refund an order only if it is lost.",
        "input": question,
    }
    runner = ResponsesToolRunner(functions=[lookup, refund])
    return runner.run(OpenAI(), params, max_steps=10).output_text


print(support("Order A-17 never came."))
