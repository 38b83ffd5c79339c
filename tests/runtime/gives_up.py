"""A call that times out, a model call that is cancelled, and a tool that is cancelled."""

import asyncio

import httpx
from chat import ask, client, request, touch_world

import playhead

SLOW = request([{"role": "user", "content": "slow"}])


@playhead.tool
async def dawdle():
    touch_world("dawdle")
    await asyncio.sleep(60)


async def main():
    async with httpx.AsyncClient(verify=False) as patient:
        for work in (patient.post(**SLOW, params={"try": 2}), dawdle()):
            try:
                await asyncio.wait_for(work, 0.5)
            except asyncio.TimeoutError:
                print("cancelled")


try:
    client.post(**request([{"role": "user", "content": "slow too"}]), timeout=0.3)
except httpx.ReadTimeout as error:
    print(type(error).__name__)
asyncio.run(main())
print(ask("quick"))
