"""100 conversations on one event loop, with a call of each in flight at once."""

import asyncio

from workload import answered, call_in, clock, http_client, opening, packed, report, request_body

AGENTS, TURNS = 100, 4


async def take_turn(client, history):
    response = await client.post("/chat/completions", content=request_body(history))
    history += map(packed, answered(call_in(response.json())))


async def run():
    # A client for each: httpx's pool costs the square of its connections, and would hide the rest.
    agents = [(http_client("AsyncClient"), [*map(packed, opening(n))]) for n in range(AGENTS)]
    ends = []
    for _ in range(1 + TURNS):
        await asyncio.gather(*(take_turn(*agent) for agent in agents))
        ends.append(clock())
    report(per_turn=(ends[-1] - ends[0]) / (AGENTS * TURNS))


if __name__ == "__main__":
    asyncio.run(run())
