"""A tool that is a generator behaves under the recorder as it does without."""

import pytest

TALKS = """
import asyncio
from playhead import tool

{decorator}
def listen():
    try:
        yield (yield "ready")
    except KeyError:
        yield "rolled back"

{decorator}
async def listen_async():
    try:
        yield (yield "ready")
    except KeyError:
        yield "rolled back"
    finally:
        print("closed")

async def main():
    items = listen_async()
    print(await anext(items), await items.asend("sent"), await items.athrow(KeyError()))
    await items.aclose()
    print("after")

items = listen()
print(next(items), items.send("sent"), items.throw(KeyError()))
items.close()
asyncio.run(main())
"""
NAMED = '[tools]\n"agent:listen" = "read"\n"agent:listen_async" = "read"\n'


@pytest.mark.parametrize(("decorator", "settings"), [("@tool", ""), ("", NAMED)])
def test_it_gets_what_is_sent_and_thrown_and_is_closed(playhead, decorator, settings):
    playhead.write("playhead.toml", settings)
    playhead.write("agent.py", TALKS.format(decorator=decorator))

    assert playhead.record("agent.py").stdout == "ready sent rolled back\n" * 2 + "closed\nafter\n"
    for name in ("listen", "listen_async"):
        assert playhead.show(step=f"tool:{name}")["output"] == ["ready", "sent", "rolled back"]


def test_a_replayed_one_can_be_sent_to(playhead):
    playhead.write(
        "agent.py",
        """
from playhead import tool

@tool
def double():
    yield 2 * (yield "ready")

items = double()
print(next(items), items.send(21), list(items))
""",
    )
    assert playhead.record("agent.py").stdout == playhead.replay().stdout == "ready 42 []\n"
