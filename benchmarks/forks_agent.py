"""The agent that `forks` times: `forks_agent.py FRAMEWORK QUESTION` makes five model calls."""

import json
import sys

MODEL = "gpt-4o-mini"


def look_up(number: int) -> str:
    """Look an order up by its number."""
    return f"Order {number} has shipped."


def with_openai(question):
    from openai import OpenAI

    client, messages = OpenAI(), [{"role": "user", "content": question}]
    tools = [{"type": "function", "function": {"name": "look_up"}}]
    while True:
        reply = client.chat.completions.create(model=MODEL, messages=messages, tools=tools)
        messages.append(message := reply.choices[0].message)
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            result = look_up(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def with_agno(question):
    from agno.agent import Agent
    from agno.models.openai import OpenAIChat

    return Agent(model=OpenAIChat(id=MODEL), tools=[look_up], telemetry=False).run(question).content


def with_deepagents(question):
    from deepagents import create_deep_agent
    from langchain_openai import ChatOpenAI

    agent = create_deep_agent(model=ChatOpenAI(model=MODEL), tools=[look_up])
    return agent.invoke({"messages": [question]})["messages"][-1].content


if __name__ == "__main__":
    print(globals()[f"with_{sys.argv[1]}"](sys.argv[2]))
