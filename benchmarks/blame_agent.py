"""The agent of the benchmark `blame`. Its arguments say how it is built: see `Scenario`."""

import json
import os
import sys

import urllib3

URL = os.environ["OPENAI_BASE_URL"]
SUB_AGENT, ON_ERROR, ARCHIVES = sys.argv[1:]
http = urllib3.PoolManager(retries=False)


def lookup(stage, way):
    return f"Page {stage}."


def research(topic):
    try:
        finding = run("You research.", [lookup])
    except ConnectionError:
        if ON_ERROR != "goes on":
            raise
        finding = "Nothing was found."
    if SUB_AGENT == "writes":
        with open("notes.txt", "a") as notes:
            notes.write(f"{finding}\n")
    return finding


def balance():
    return http.request("GET", f"{URL}/balance").data.decode()


def write(what):
    return http.request("POST", f"{URL}/write", json=what).data.decode()


def hold():
    return write("hold")


def refund():
    return write("refund")


def escalate():
    return write("escalate")


def notify(text):
    return write(text)


def ask(messages, tools):
    offered = [{"type": "function", "function": {"name": tool.__name__}} for tool in tools]
    body = {"model": "gpt-4o-mini", "messages": messages, "tools": offered}
    for _ in range(3 if ON_ERROR == "retries" else 1):
        response = http.request("POST", f"{URL}/chat/completions", json=body)
        if response.status == 200:
            return response.json()["choices"][0]["message"]
    raise ConnectionError(f"HTTP {response.status}")


def run(system, tools):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": "Go on."}]
    while (message := ask(messages, tools)).get("tool_calls"):
        (call,) = message["tool_calls"]
        (tool,) = (each for each in tools if each.__name__ == call["function"]["name"])
        result = tool(**json.loads(call["function"]["arguments"]))
        messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": result}]
    return message["content"]


answer = run("You handle claims.", [lookup, research, balance, hold, refund, escalate, notify])
print(answer)
if ARCHIVES == "archives":
    write(answer)
