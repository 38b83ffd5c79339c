"""A coding agent with read, write and shell tools. Needs: pip install openai"""

import json
import subprocess
import sys
from pathlib import Path

from openai import OpenAI

CHECKOUT = Path(sys.argv[1]).resolve()


def read_file(path):
    return (CHECKOUT / path).read_text()


def write_file(path, text):
    (CHECKOUT / path).write_text(text)
    return "written"


def shell(command):
    done = subprocess.run(command, shell=True, cwd=CHECKOUT, capture_output=True, text=True)
    return f"exit {done.returncode}\n{done.stdout}{done.stderr}"


def specification(function):
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
    return {"type": "function", "function": {"name": function.__name__, "parameters": schema}}


TOOLS = {function.__name__: function for function in (read_file, write_file, shell)}
SPECIFICATIONS = [specification(function) for function in TOOLS.values()]
files = sorted(path.name for path in CHECKOUT.glob("*.py"))
messages = [
    {"role": "system", "content": f"You mend code in {CHECKOUT}, which has {files}."},
    {"role": "user", "content": "Make the tests pass."},
]
client = OpenAI()
while True:
    answer = client.chat.completions.create(
        model="gpt-5.4", messages=messages, tools=SPECIFICATIONS
    )
    reply = answer.choices[0].message
    if not reply.tool_calls:
        break
    messages.append(reply)
    for call in reply.tool_calls:
        result = TOOLS[call.function.name](**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
print(reply.content)
