"""Concurrent tasks on the Anthropic SDK, with a streamed summary."""

import asyncio

from anthropic import AsyncAnthropic

MODEL = "claude-haiku-4-5"
TOPICS = ["tides", "kettles", "harbours"]
client = AsyncAnthropic(max_retries=2)


async def study(topic, limit):
    async with limit:
        reply = await client.messages.create(
            model=MODEL,
            max_tokens=200,
            system="Give one fact.",
            messages=[{"role": "user", "content": f"Tell me about {topic}."}],
        )
    fact = reply.content[0].text
    print(f"{topic}: {len(fact) * 2} points")
    return fact[:40]


async def main():
    loop, limit = asyncio.get_running_loop(), asyncio.Semaphore(3)
    began = loop.time()
    facts = await asyncio.gather(*(study(topic, limit) for topic in TOPICS))
    notes = "\n".join(f"- {fact}" for fact in sorted(facts))
    if len(notes) > 4000:
        notes = "There are too many notes."
    asked = [{"role": "user", "content": "Sum these up:\n" + notes}]
    async with client.messages.stream(model=MODEL, max_tokens=300, messages=asked) as stream:
        async for text in stream.text_stream:
            print(text.upper(), end="", flush=True)
    print()
    print(f"{len(facts)} facts in {loop.time() - began:.2f}s")


asyncio.run(main())
