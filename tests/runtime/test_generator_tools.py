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


USES = """
import asyncio, contextlib, itertools, sys
from playhead import tool

basket = []

@tool
def download():
    progress = {}
    for progress["done"] in (50, 100):
        yield progress
    return ("report.pdf", 2)

def main():
    print("got", (yield from download()))

@contextlib.contextmanager
@tool
def transaction(forgives):
    try:
        yield "tx"
    except KeyError:
        if not forgives:
            raise

@tool(effect="local")
def fill():
    for n in itertools.count():
        basket.append(n)
        yield n

@tool
def double():
    yield 2 * (yield "ready")

@tool
async def slow():
    yield "first"
    await asyncio.sleep(60)

async def impatient():
    items = slow()
    print(await anext(items))
    try:
        await asyncio.wait_for(anext(items), 0.05)
    except asyncio.TimeoutError:
        print("too slow")
    async for item in slow():
        return  # It is left for the event loop to close.

for progress in main():
    print(progress)
for forgives in (True, False):
    error = KeyError("x")
    try:
        with transaction(forgives):
            raise error
        print("forgiven")
    except KeyError as caught:
        print("the same error:", caught is error)
with contextlib.closing(fill()) as items:
    for n in itertools.islice(items, 3 if "more" in sys.argv else 2):
        print(basket)
items = double()
print(next(items), items.send(22 if "other" in sys.argv else 21), list(items))
asyncio.run(impatient())
"""
PRINTS = """\
{'done': 50}
{'done': 100}
got ('report.pdf', 2)
forgiven
the same error: True
[0]
[0, 1]
ready 42 []
first
too slow
"""


def test_a_replayed_one_does_all_that_it_did_and_makes_up_nothing(playhead):
    playhead.write("agent.py", USES)
    assert playhead.record("agent.py").stdout == playhead.replay().stdout == PRINTS
    shown = playhead.show(step="tool:download")["output"]
    assert shown == {"yielded": [{"done": 50}, {"done": 100}], "returned": ["report.pdf", 2]}

    assert "for item 3, but" in playhead.replay("agent.py", "more", exit=3).stderr
    assert "sends 22 to" in playhead.replay("agent.py", "other", exit=3).stderr

    fork = playhead.fork("--at", "1", "--result", '{"returned": ["a.txt", 1]}').json
    assert fork["stdout"] == PRINTS.replace("'report.pdf', 2", "'a.txt', 1")


def test_a_span_over_a_stream_lets_it_handle_what_is_thrown_in(playhead):
    spanned = TALKS.format(decorator="").replace(
        "from playhead import tool", "from playhead.runtime.spans import Span"
    )
    spanned = spanned.replace("= listen()", "= Span('a').over(listen())")
    playhead.write(
        "agent.py", spanned.replace("= listen_async()", "= Span('b').over(listen_async())")
    )

    assert playhead.record("agent.py").stdout == "ready sent rolled back\n" * 2 + "closed\nafter\n"
    assert [step["status"] for step in playhead.show()["steps"]] == ["ok", "ok"]


def test_a_decorated_generator_leaves_its_reader_in_the_readers_own_span(playhead):
    playhead.write(
        "agent.py",
        """
import playhead

@playhead.span("pages")
def pages():
    yield from "ab"

read = pages()
next(read)
with playhead.span("second"):
    next(read)
    playhead.state(page=2)
""",
    )
    playhead("run", "agent.py")

    steps = {step["name"]: step for step in playhead.show()["steps"]}
    assert steps["state"]["parent"] == steps["second"]["id"]
