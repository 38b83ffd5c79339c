"""Ways of calling the openai SDK, chosen by the arguments."""

import asyncio
import gc
import itertools
import json
import os
import sys
from pathlib import Path

import openai

QUESTION = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Where?"}]}
kept = []


def stream():
    return openai.OpenAI().chat.completions.create(**QUESTION, stream=True)


def raw():
    response = openai.OpenAI().chat.completions.with_raw_response.create(**QUESTION)
    text = response.parse().choices[0].message.content
    print(response.retries_taken, response.headers["content-type"], text)


def azure():
    client = openai.AzureOpenAI(api_version="2024-10-21")
    print(client.chat.completions.create(**QUESTION).choices[0].message.content)


def closes():
    with stream() as chunks:
        print([chunk.choices[0].delta.content for chunk in itertools.islice(chunks, 2)])


def abandons():
    kept.append(chunks := stream())
    print([chunk.choices[0].delta.content for chunk in itertools.islice(chunks, 2)])
    gc.freeze()  # Python 3.13 crashes if it collects this stream at exit, recorded or not.


def follows():
    for chunk in stream():
        Path("first").touch()
        print(chunk.choices[0].delta.content)


def follows_async():
    async def follow():
        async for chunk in await openai.AsyncOpenAI().chat.completions.create(
            **QUESTION, stream=True
        ):
            Path("first_async").touch()
            print(chunk.choices[0].delta.content)

    asyncio.run(follow())


def send(to):
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as ledger:
            print(to, file=ledger)


def calls_early():
    """It calls each tool as soon as that call's arguments are whole."""
    arguments = {}
    for chunk in stream():
        for call in chunk.choices[0].delta.tool_calls or ():
            arguments[call.index] = arguments.get(call.index, "") + call.function.arguments
            if arguments[call.index].endswith("}"):
                send(**json.loads(arguments[call.index]))


for way in sys.argv[1:]:
    globals()[way]()
