"""An agent and its tools, which a test installs as a package."""

import sys
from dataclasses import dataclass, field
from uuid import uuid4

from chat import loop, touch_world


def ran(line):
    touch_world(line)
    print("ran", line, file=sys.stderr)
    return f"did {line}"


@dataclass
class Context:
    id: str = field(default_factory=lambda: uuid4().hex)
    next_agent: str = ""


@dataclass
class Action:
    command: str


@dataclass
class Observation:
    content: list
    exit_code: int = 0


class Tool:
    def __call__(self, action, context):
        return Observation([{"type": "text", "text": ran(action.command)}])


class Terminal(Tool):
    name = "terminal"


class AgentTool:
    name = "clerk"

    def __init__(self):
        self.agent = "the clerk"

    def run(self, request):
        return f"{self.agent} did {request}"


CLERK = AgentTool()


class Environment:
    def execute(self, action):
        return {"output": ran(action["script"]), "returncode": 0}


def search(query, context=None):
    return ran(f"search {query}")


def hand_over(agent, context):
    context.next_agent = agent


def shout(words):
    return ran(words)


def make_notify():
    def notify(team):
        return ran(f"notify {team}")

    return notify


NOTIFY = make_notify()


def serve_all(asked):
    results, context = [], Context()
    for name, given in asked:
        if name == "terminal":
            results.append(Terminal()(Action(given["command"]), context).content[0]["text"])
        elif name == "bash":
            results.append(Environment().execute({**given, "id": context.id})["output"])
        elif name == "search":
            search("the package's own index")
            results.append(search(given["query"], context))
        elif name == "hand_over":
            hand_over(given["agent"], context)
            results.append(context.next_agent)
        elif name == "notify":
            results.append(NOTIFY(team="#" + given["team"]))
        elif name == "clerk":
            results.append(CLERK.run(**given))
        else:
            results.append(shout(**given))
    return results


def main():
    loop(serve_all)
