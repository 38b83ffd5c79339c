"""A hand-written loop for the Responses API's shell, patch and computer calls."""

import sys

from chat import touch_world
from openai import OpenAI

TOOLS = [{"type": kind} for kind in ("shell", "local_shell", "apply_patch", "computer")]


def ran(line):
    touch_world(line)
    print("ran", line, file=sys.stderr)
    return f"did {line}"


def describe(action):
    return f"about to {action}"


def run_commands(commands):
    exited = {"type": "exit", "exit_code": 0}
    return [{"stdout": ran(command), "stderr": "", "outcome": exited} for command in commands]


def run_local(call):
    return ran(" ".join(call.action.command))


def apply_operation(operation):
    return ran(f"{operation.type} {operation.path}")


def perform(action):
    return "data:image/png;base64," + ran(action.type).replace(" ", "")


def answer(item):
    inline = "inline" in sys.argv
    if item.type == "shell_call":
        describe(item.action)
        failed = {"stdout": "", "stderr": "no", "outcome": {"type": "exit", "exit_code": 2}}
        return {"output": [failed] if inline else run_commands(item.action.commands)}
    if item.type == "local_shell_call":
        return {"output": "no" if inline else run_local(item)}
    if item.type == "apply_patch_call":
        output = "no" if inline else apply_operation(item.operation)
        return {"status": "completed", "output": output}
    image = "data:image/png;base64,no" if inline else perform(item.action)
    return {"output": {"type": "computer_screenshot", "image_url": image}}


client, items = OpenAI(), [{"role": "user", "content": "Build it."}]
while True:
    if "inline" in sys.argv:
        response = client.responses.create(model="gpt-5", input=items, tools=TOOLS)
    else:
        with client.responses.stream(model="gpt-5", input=items, tools=TOOLS) as stream:
            response = stream.get_final_response()
    asked = [item for item in response.output if item.type.endswith("_call")]
    if not asked:
        break
    items += [item.model_dump(exclude_none=True) for item in asked]
    for item in asked:
        key = "id" if item.type == "local_shell_call" else "call_id"
        items.append({"type": f"{item.type}_output", key: item.call_id, **answer(item)})
print(response.output_text)
