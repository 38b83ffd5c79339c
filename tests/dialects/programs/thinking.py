"""An agent on Claude that sends its thinking back, with a beta feature and no SDK."""

import os
import sys

from chat import client

TOOLS = [{"name": "tide", "description": "Read the tide.", "input_schema": {"type": "object"}}]


def tide(harbour):
    return f"low at {harbour}"


def ask(messages):
    body = {"model": sys.argv[1], "max_tokens": 2000, "system": "Help.", "tools": TOOLS}
    body |= {"messages": messages, "thinking": {"type": "adaptive"}, "stop_sequences": ["Next:"]}
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages?beta=true"
    return client.post(url, json=body, headers={"anthropic-beta": "a-1,b-2"}).raise_for_status()


messages = [{"role": "user", "content": "How is the tide?"}]
while (last := (content := ask(messages).json()["content"])[-1])["type"] == "tool_use":
    result = {"type": "tool_result", "tool_use_id": last["id"], "content": tide(**last["input"])}
    messages += [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]
print(last["text"])
