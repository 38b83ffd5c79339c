"""An agent on bare httpx that reads stdin, keeps a history file and has a sub-agent as a tool."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path

import httpx

client = httpx.Client(verify=False, base_url=os.environ["OPENAI_BASE_URL"], timeout=300)
HISTORY = Path("history.json")
URGENT_WORDS = ("outage", "fire")


def complete(messages, **fields):
    body = {"model": "gpt-4.1", "messages": messages, "max_tokens": 400, **fields}
    return client.post("/chat/completions", json=body).json()["choices"][0]["message"]


def expert(question):
    asked = [{"role": "user", "content": f"As a network expert, answer: {question}"}]
    opinion = complete(asked)["content"]
    print("expert says:", opinion)
    return opinion[:60]


def page(team):
    with open("pages.txt", "a") as pages:
        pages.write(f"{team} was paged at level 2\n")
    return {"paged": team, "wait_minutes": 10}


def triage(ticket):
    priority = 1 if any(word in ticket for word in URGENT_WORDS) else 3
    messages = [
        {"role": "system", "content": f"Triage tickets. This one has priority {priority}."},
        {"role": "user", "content": ticket.strip()},
    ]
    functions = {"expert": expert, "page": page}
    tools = [{"type": "function", "function": {"name": name}} for name in functions]
    while (message := complete(messages, tools=tools)).get("tool_calls"):
        messages.append(message)
        for call in message["tool_calls"]:
            asked = call["function"]
            result = functions[asked["name"]](**json.loads(asked["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)})
    return {"priority": priority, "verdict": message["content"], "turns": len(messages) - 2}


outcome = triage(input("Ticket: "))
history = json.loads(HISTORY.read_text()) if HISTORY.exists() else []
history.append({"outcome": outcome, "is_open": True, "owner": "desk@corp.example"})
HISTORY.write_text(json.dumps(history[-20:], indent=2))
print(f"\n[{datetime.now():%H:%M:%S}] P{outcome['priority']} {outcome['verdict']}")
if not outcome["verdict"]:
    print("Something went wrong.")
sys.exit(0 if outcome["turns"] < 9 else 4)
