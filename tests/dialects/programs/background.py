"""A loop on background responses. It fetches each at least once, as many programs do."""

import json

from chat import touch_world
from openai import OpenAI

client = OpenAI()


def tide(harbour):
    touch_world(harbour)
    return "low"


def ask(given, **fields):
    tools = [{"type": "function", "name": "tide", "parameters": {"type": "object"}}]
    made = client.responses.create(model="m", input=given, tools=tools, background=True, **fields)
    while (made := client.responses.retrieve(made.id)).status != "completed":
        pass
    return made


first = ask("How is the tide?")
call = first.output[0]
result = {"call_id": call.call_id, "output": tide(**json.loads(call.arguments))}
print(ask([{"type": "function_call_output", **result}], previous_response_id=first.id).output_text)
