"""Two turns in each of two frameworks, whose answer is a tool call."""

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from pydantic import BaseModel
from pydantic_ai import Agent, ToolOutput


class Person(BaseModel):
    age: int


def lookup(name: str) -> str:
    """Find a person."""
    return "30"


def with_pydantic_ai():
    output = ToolOutput(Person, name="Person")
    agent = Agent("openai-chat:gpt-4o", tools=[lookup], output_type=output)
    first = agent.run_sync("How old is Ann?")
    return agent.run_sync("And Bo?", message_history=first.all_messages()).output


def with_langchain():
    agent = create_agent("openai:gpt-4o", tools=[lookup], response_format=ToolStrategy(Person))
    first = agent.invoke({"messages": [("user", "How old is Ann?")]})
    second = agent.invoke({"messages": [*first["messages"], ("user", "And Bo?")]})
    return second["structured_response"]


print(with_pydantic_ai(), with_langchain())
