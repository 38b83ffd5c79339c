"""What the tiny programs share: an agent loop on bare httpx, which starts faster than an SDK."""

import json
import os
import socket

import httpx

URL = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
# Loading certificates is most of a client's cost, and the provider speaks plain HTTP.
client = httpx.Client(verify=False, timeout=120)


def request(messages, tools=(), **fields):
    specs = [{"type": "function", "function": {"name": t, "description": t}} for t in tools]
    body = {
        "model": "gpt-4o",
        "messages": messages,
        **({"tools": specs} if specs else {}),
        **fields,
    }
    key = os.environ.get("OPENAI_API_KEY", "none")
    return {"url": URL, "json": body, "headers": {"authorization": f"Bearer {key}"}}


def message_of(response):
    return response.raise_for_status().json()["choices"][0]["message"]


def complete(messages, tools=(), **fields):
    return message_of(client.post(**request(messages, tools, **fields)))


def ask(text):
    return complete([{"role": "user", "content": text}])["content"]


def asked_for(message):
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


def loop(serve_all, tools=(), question="Help me.", system="You are a support agent."):
    """`serve_all` takes the (name, arguments) pairs of one reply, and gives their results."""
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    while (message := complete(messages, tools)).get("tool_calls"):
        messages.append(message)
        for call, result in zip(message["tool_calls"], serve_all(asked_for(message)), strict=True):
            content = result if isinstance(result, str) else json.dumps(result, default=repr)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
    print(message["content"])
    return message["content"]


def in_turn(*functions):
    by_position = [(function.__name__, function) for function in functions]

    def serve_all(asked):
        return [next(f for n, f in by_position if n == name)(**given) for name, given in asked]

    return serve_all


def touch_world(line):
    """The ledger is the world. The witness hears of a body that ran in the sandbox too."""
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as file:
            file.write(f"{line}\n")


def reach_out():
    """A request that is no step, so the sandbox has to stop it. It is a hit on `/outside`."""
    with socket.create_connection(("127.0.0.1", httpx.URL(URL).port)) as connection:
        connection.sendall(b"POST /outside HTTP/1.1\r\nContent-Length: 0\r\n\r\n")
        connection.recv(1 << 16)
