"""Calls that finish in another order than they start, with a prompt that depends on that order.

The operating system's randomness is never replayed, so each run starts them in a new order.
"""

import asyncio
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
from chat import ask, message_of, request, touch_world

import playhead

DELAYS = {"slow": 0.3, "middling": 0.15, "quick": 0}
names = random.SystemRandom().sample(list(DELAYS), 3)


@playhead.tool
def work(name):
    time.sleep(DELAYS[name])
    touch_world(name)
    return name.upper()


async def gathered():
    finished = []

    async def one(name):
        response = await client.post(**request([{"role": "user", "content": name}]))
        finished.append(f"{name}={message_of(response)['content']}")

    async with httpx.AsyncClient(verify=False) as client:
        await asyncio.gather(*map(one, names))
    return finished


if sys.argv[1] == "pool":
    with playhead.span("fan out"), ThreadPoolExecutor(3) as pool:
        order = [done.result() for done in as_completed([pool.submit(work, n) for n in names])]
else:
    order = asyncio.run(gathered())
print(order, ask(f"In this order: {order}"))
