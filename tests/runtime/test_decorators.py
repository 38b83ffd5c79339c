"""A decorated generator behaves as the bare one does."""

import asyncio
from contextlib import asynccontextmanager, contextmanager

import pytest

from playhead import span, tool

pytestmark = pytest.mark.parametrize("decorated", [span("work"), tool])


def test_a_generator_gets_what_is_sent_and_gives_what_it_returns(decorated):
    @decorated
    def doubling():
        return 2 * (yield "ready")

    items = doubling()

    assert next(items) == "ready"
    with pytest.raises(StopIteration, match="42"):
        items.send(21)


def test_a_context_manager_hears_of_the_error_in_its_block(decorated):
    heard = []

    @contextmanager
    @decorated
    def transaction():
        try:
            yield
        except KeyError:
            heard.append("rolled back")

    with transaction():
        raise KeyError

    assert heard == ["rolled back"]


def test_an_async_generator_gets_what_is_sent_and_thrown_and_is_closed(decorated):
    heard = []

    @decorated
    async def listening():
        try:
            heard.append((yield))
            yield
        except KeyError:
            heard.append("rolled back")
        finally:
            heard.append("closed")

    async def main():
        items = listening()
        await anext(items)
        await items.asend("sent")
        await items.aclose()
        assert heard == ["sent", "closed"]
        async with asynccontextmanager(listening)():
            raise KeyError

    asyncio.run(main())

    assert heard[2:] == ["rolled back", "closed"]
