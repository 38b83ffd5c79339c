"""The agent of the benchmark `causes`. The generator puts its `SHAPE` and its tools in front."""

import json
import os
import random
import sys
import uuid

import urllib3

SHAPE = globals()["SHAPE"]
DIALECT, URL = SHAPE["dialect"], os.environ["OPENAI_BASE_URL"].removesuffix("/v1")
PATHS = {
    "chat": "/v1/chat/completions",
    "responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "gemini": "/v1beta/models/gemini-2.5-flash:generateContent",
}
SCHEMA = {"type": "object", "properties": {"ref": {"type": "string"}}}
http = urllib3.PoolManager(retries=False)


def served(name, ref):
    if name == SHAPE["writes"]:
        return http.request("POST", f"{URL}/write", json=ref).data.decode()
    if name == SHAPE["delegates"]:
        return run(SHAPE["inner_system"], {}, [f"Assess {ref}."])
    value = SHAPE["results"].get(name, {"ok": True})
    if isinstance(value, str):
        return f"Page {uuid.uuid4().hex[:8]}\n{value}"
    return {"request_id": str(uuid.uuid4()), **value, "took_ms": random.randrange(900)}


def body_of(system, tools, history):
    specs = [{"name": name, "description": text} for name, text in tools.items()]
    plain, settings = [{**spec, "parameters": SCHEMA} for spec in specs], SHAPE["settings"]
    if DIALECT == "gemini":
        config = {
            key.replace("max_tokens", "maxOutputTokens").replace("top_p", "topP"): value
            for key, value in settings.items()
        }
        return {
            "systemInstruction": {"parts": [{"text": system}]},
            "tools": [{"functionDeclarations": plain}],
            "generationConfig": config,
            "contents": history,
        }
    if DIALECT == "anthropic":
        offered = [{**spec, "input_schema": SCHEMA} for spec in specs]
        body = {"model": "claude-haiku-4-5", "max_tokens": 1024, "system": system}
        return {**body, **settings, "tools": offered, "messages": history}
    if DIALECT == "responses":
        named = {key.replace("max_", "max_output_"): value for key, value in settings.items()}
        offered = [{"type": "function", **spec} for spec in plain]
        body = {"model": "gpt-4o-mini", "instructions": system}
        return {**body, **named, "tools": offered, "input": history}
    offered = [{"type": "function", "function": spec} for spec in plain]
    messages = [{"role": "system", "content": system}, *history]
    return {"model": "gpt-4o-mini", **settings, "tools": offered, "messages": messages}


def ask(body):
    """Return the item to add to the history, and its text or else its call."""
    for _ in range(4):
        if (response := http.request("POST", URL + PATHS[DIALECT], json=body)).status == 200:
            break
    match response.json():
        case {"choices": [{"message": {"tool_calls": [{"id": key, "function": call}]} as item}]}:
            return item, (key, call["name"], json.loads(call["arguments"]))
        case {"choices": [{"message": item}]}:
            return item, item["content"]
        case {"output": [{"call_id": key} as item]}:
            return item, (key, item["name"], json.loads(item["arguments"]))
        case {"output": [item]}:
            return item, item["content"][0]["text"]
        case {"content": [block]}:
            said = block.get("text") or (block["id"], block["name"], block["input"])
            return {"role": "assistant", "content": [block]}, said
        case {"candidates": [{"content": {"parts": [part]} as item}]}:
            call = part.get("functionCall")
            return item, part.get("text") or (None, call["name"], call["args"])
    raise ConnectionError(f"HTTP {response.status}")


def answer_to(key, name, value):
    if DIALECT == "gemini":
        held = value if isinstance(value, dict) else {"result": value}
        return {"role": "user", "parts": [{"functionResponse": {"name": name, "response": held}}]}
    layouts = {"json": json.dumps, "repr": str, "indented": lambda v: json.dumps(v, indent=2)}
    text = value if isinstance(value, str) else layouts[SHAPE["layout"]](value)
    if DIALECT == "anthropic":
        block = {"type": "tool_result", "tool_use_id": key, "content": text}
        return {"role": "user", "content": [block]}
    if DIALECT == "responses":
        return {"type": "function_call_output", "call_id": key, "output": text}
    return {"role": "tool", "tool_call_id": key, "content": text}


def run(system, tools, questions):
    turns = []
    for text in questions:
        said = {"parts": [{"text": text}]} if DIALECT == "gemini" else {"content": text}
        turns.append([{"role": "user", **said}])
        while True:
            history = [item for turn in turns[-SHAPE["window"] :] for item in turn]
            item, reply = ask(body_of(system, tools, history))
            turns[-1].append(item)
            if isinstance(reply, str):
                break
            key, name, arguments = reply
            turns[-1].append(answer_to(key, name, globals()[name](**arguments)))
    return reply


*earlier, question = SHAPE["questions"]
if SHAPE["pasted"]:
    question = f"Context:\n{http.request('GET', f'{URL}/page').json()['text']}\n\n{question}"
answer = run(SHAPE["system"], SHAPE["tools"], [*earlier, question])
print(f"Answer: {answer}")
sys.exit(SHAPE["exits"] and SHAPE["exits"] not in answer)
