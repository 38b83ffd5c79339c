"""Acts out the plan in plan.json: a tree of calls, in which each result feeds what follows.

Every tool's value is new each time that its body runs, and so is every reply of the provider.
"""

import asyncio
import json
import os
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chat
import httpx
from chat import ask, client, in_turn, loop, message_of, request, touch_world

import playhead

# The order of threads' output is not replayed, and a tool that is skipped prints nothing.
chat.print = lambda text, file=None: file and print(text, file=file)


def body(key, fails=False):
    touch_world(key)
    if fails:
        raise LookupError(os.urandom(4).hex())
    return os.urandom(4).hex()


@playhead.tool
def pay(key, given, fails, inner):
    return body(key, fails) + "".join(attempt(node, given) for node in inner)


@playhead.tool
async def pay_async(key, given, fails):
    await asyncio.sleep(0)
    return body(key, fails)


def refund(key):
    """Nothing marks it: the model's reply names it."""
    return body(key)


def prompt(node, given):
    return f"{node['key']} {given}"


def text_of(lines):
    events = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
    return "".join(c["delta"].get("content") or "" for event in events for c in event["choices"])


def act(node, given):
    inner, messages = node.get("inner", ()), [{"role": "user", "content": prompt(node, given)}]
    match node["do"]:
        case "ask":
            return ask(prompt(node, given))
        case "stream":
            with client.stream("POST", **request(messages, stream=True)) as response:
                return text_of(list(response.raise_for_status().iter_lines()))
        case "loop":
            return loop(in_turn(refund), ["refund"], prompt(node, given))
        case "tool":
            return pay(node["key"], given if node["depends"] else "", node["fails"], inner)
        case "draw":
            return f"{given} {uuid.uuid4().hex[:4]} {time.time()}"
        case "sequence":
            for each in inner:
                given = act(each, given)
            return given
        case "span":
            with playhead.span(node["key"]):
                return " ".join(attempt(each, given) for each in inner)
        case "pool":
            with ThreadPoolExecutor(2) as pool:
                return " ".join(pool.map(attempt, inner, [given] * len(inner)))
        case "threads":
            return in_threads(inner, given)
        case "tasks":
            return asyncio.run(in_tasks(inner, given))


def attempt(node, given):
    try:
        return act(node, given)
    except (LookupError, RuntimeError, httpx.HTTPStatusError) as error:
        return f"{type(error).__name__}({str(error)[:20]})"


def in_threads(nodes, given):
    results = [None] * len(nodes)

    def work(index):
        results[index] = attempt(nodes[index], given)

    threads = [threading.Thread(target=work, args=[index]) for index in range(len(nodes))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return " ".join(results)


async def in_tasks(nodes, given):
    async with httpx.AsyncClient(verify=False, timeout=120) as session:
        acting = [act_async(session, node, given) for node in nodes]
        return repr(await asyncio.gather(*acting, return_exceptions=True))


async def act_async(session, node, given):
    messages = [{"role": "user", "content": prompt(node, given)}]
    match node["do"]:
        case "ask":
            return message_of(await session.post(**request(messages)))["content"]
        case "stream":
            async with session.stream("POST", **request(messages, stream=True)) as response:
                return text_of([line async for line in response.raise_for_status().aiter_lines()])
        case "draw" if node["depends"]:  # In the task itself, or else in a thread.
            return act(node, given)
        case "tool" if not node["inner"]:
            return await pay_async(node["key"], given if node["depends"] else "", node["fails"])
        case "sequence":
            for each in node["inner"]:
                given = await act_async(session, each, given)
            return given
    return await asyncio.to_thread(act, node, given)


result = "start"
for stage in json.loads(Path("plan.json").read_text()):
    print(result := act(stage, result))
