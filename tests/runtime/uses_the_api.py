import asyncio
import sys

from chat import ask, touch_world

import playhead


@playhead.retrieval
def search(query):
    return [f"All about {query}."]


@playhead.tool(effect="write", name="send")
async def send_mail(to: str) -> str:
    """Send a mail."""
    touch_world(to)
    return "sent"


@playhead.span("plan", intent="planning")
def plan(question):
    return playhead.state(steps=["search", "answer"], topic=question)["topic"]


async def answer(question):
    reply = await asyncio.to_thread(ask, search(plan(question))[0])
    await send_mail(question)
    playhead.label(helpful=True)
    return reply


@playhead.record(session="s1")
async def recorded_answer(question, *, loud=False):
    reply = await answer(question)
    return reply.upper() if loud else reply


async def many():
    print(await asyncio.gather(*(recorded_answer(f"topic {n}", loud=True) for n in range(8))))


if __name__ == "__main__":
    if sys.argv[1] == "idle":
        print(asyncio.run(answer("tea")), playhead.current_run(), send_mail.__doc__)
    elif sys.argv[1] == "many":
        asyncio.run(many())
    else:
        with playhead.record(name="block", user="u1", tags={"prompt_version": "v7"}) as run:
            print(asyncio.run(answer("tea")))
            assert playhead.current_run().id == run.id
        playhead.label(run.id, rating=4)
        playhead.label({"id": run.id}, rating=5)  # As `open().runs()` gives a run.
        print(run.id, file=sys.stderr, flush=True)
        if sys.argv[1] == "stay":
            input()
