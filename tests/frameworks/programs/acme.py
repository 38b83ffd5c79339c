"""A tiny framework that Playhead has no adapter for. It renames tools, so none is found by name."""

import json

from openai import OpenAI


class Agent:
    def __init__(self, name, tools):
        self.name, self.state = name, {}
        self.tools = {f"acme_{index}": tool for index, tool in enumerate(tools)}

    def run(self, question):
        client, messages = OpenAI(), [{"role": "user", "content": question}]
        while True:
            reply = client.chat.completions.create(model="gpt-4o-mini", messages=messages)
            messages.append(message := reply.choices[0].message)
            if not message.tool_calls:
                return message.content
            for call in message.tool_calls:
                result = self.call_tool(call.function.name, json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    def call_tool(self, name, arguments):
        return self.tools[name](self.state, **arguments)
