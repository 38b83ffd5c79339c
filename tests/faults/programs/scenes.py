"""Small pieces of agents, which between them pass through the recorder's hooks."""

import asyncio
import datetime
import importlib
import os
import random
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import httpx
import requests
from chat import ask, client, in_turn, loop, message_of, request

import playhead

PAGE = os.environ["PROVIDER"] + "/page"
HELLO = [{"role": "user", "content": "Hello. " * 50}]
SCENES = {}


def scene(function):
    SCENES[function.__name__] = function
    return function


@scene
def console():
    print(input("Name? "), sys.stdin.readline(), flush=True)
    sys.stdout.buffer.write(b"bytes\n")
    sys.exit(3)


@scene
def entropy():
    drawn = time.time(), time.monotonic(), time.strftime("%Y"), datetime.datetime.now()
    print([type(each) for each in (*drawn, uuid.uuid4(), random.Random(1).random())])


@scene
def imports():
    for name in ("datetime", "uuid", "random", "subprocess", "concurrent.futures.thread", "httpx"):
        del sys.modules[name]
        print(importlib.import_module(name).__name__)


@scene
def threads():
    thread = threading.Thread(target=print, args=["in a thread"])
    thread.start()
    thread.join()
    with ThreadPoolExecutor(1) as pool:
        print(pool.submit(abs, -1).result(), flush=True)


@scene
def processes():
    print(subprocess.check_output(["echo", "a child"]), os.system("exit 1"), flush=True)
    if (child := os.fork()) == 0:
        os._exit(4)
    print(os.waitpid(child, 0)[1])


@scene
def model_calls():
    print(ask("Hello. " * 50), ask("Hello. " * 60))


@scene
def async_model_call():
    async def main():
        async with httpx.AsyncClient(verify=False) as session:
            print(message_of(await session.post(**request(HELLO))))

    asyncio.run(main())


@scene
def streams():
    with client.stream("POST", **request(HELLO, ["refund"], stream=True)) as response:
        print(len(list(response.iter_lines())))


@scene
def failed_call():
    client.get(os.environ["CLOSED"])


@scene
def through_requests():
    print(requests.post(PAGE, data={"a": 1}).text)


@scene
def through_aiohttp():
    async def main():
        async with aiohttp.ClientSession() as session, session.post(PAGE, json={}) as response:
            print(await response.text())

    asyncio.run(main())


def refund(amount):
    print("refunding", amount)
    return {"refunded": amount}


@scene
def discovered_tool():
    loop(in_turn(refund), ["refund"])


@scene
def inline_tool():
    loop(lambda asked: ["done"] * len(asked), ["inline"])


@playhead.tool
def weigh(parcel):
    print("weighing")
    return 1 / parcel


@playhead.tool
async def fetch():
    print("fetching")
    return "fetched"


@playhead.retrieval
def pages():
    print("paging")
    yield "one"


@scene
def declared_tools():
    print(weigh(2), asyncio.run(fetch()), list(pages()))
    weigh(0)


@scene
def marks():
    with playhead.record("inner"), playhead.span("planning"):
        print(playhead.state(plan=["a"]))
        playhead.label(stars=1)
