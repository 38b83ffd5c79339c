"""Small pieces of agents, which between them pass through the recorder's hooks."""

import asyncio
import datetime
import importlib
import io
import os
import random
import subprocess
import sys
import threading
import time
import uuid
import wsgiref.util
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import httpx
import requests
import uvicorn
import uvicorn.protocols.http.auto
from chat import ask, client, in_turn, loop, message_of, request

import playhead
from playhead.runtime.servers import wsgi  # What the hook of each WSGI server calls.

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
def processes_with_input():
    print(subprocess.run(["cat"], input=b"waited for", stdout=subprocess.PIPE).stdout)
    print(subprocess.Popen(["cat"], stdin=-1, stdout=-1).communicate(b"given later"))
    with subprocess.Popen(["cat"], stdin=-1, stdout=-1) as talked_to:
        talked_to.stdin.close()
        print(talked_to.stdout.read())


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


@scene
def asgi_request():
    async def app(scope, receive, send):
        body = (await receive())["body"] + ask("Hello.").encode()
        await send({"type": "http.response.start", "status": 200, "headers": [(b"a", b"b")]})
        await send({"type": "http.response.body", "body": body})

    async def receive():
        return {"type": "http.request", "body": b"asked"}

    async def send(message):
        print(message.get("status"), message.get("body"))

    (config := uvicorn.Config(app, log_config=None, ws="none", proxy_headers=False)).load()
    scope = {"type": "http", "method": "POST", "path": "/", "headers": [(b"host", b"here")]}
    asyncio.run(config.loaded_app(scope, receive, send))


@scene
def wsgi_request():
    def app(environ, start_response):
        body = environ["wsgi.input"].read(5) + ask("Hello.").encode()
        start_response("200 OK", [("Content-Type", "text/plain")])
        return [body]

    environ = {"REQUEST_METHOD": "POST", "CONTENT_LENGTH": "5", "wsgi.input": io.BytesIO(b"asked")}
    wsgiref.util.setup_testing_defaults(environ)
    reply = wsgi.recorded(app)(environ, lambda status, headers: print(status))
    print(list(reply))
    getattr(reply, "close", list)()
