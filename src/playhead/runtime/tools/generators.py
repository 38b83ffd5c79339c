"""Runs a generator tool as one step, which lasts until the program has finished with it.

Each item is stored as it is yielded, since the program or the tool may change it afterwards.
"""

from __future__ import annotations

import contextlib
import json
from collections.abc import AsyncGenerator, Generator
from types import AsyncGeneratorType, GeneratorType
from typing import TYPE_CHECKING, Any

from playhead.journal.frames import Record, dump_json
from playhead.model.values import TAG, tag_of
from playhead.runtime.context import contained
from playhead.runtime.relay import ENDS, Follower, Resumed, relay, relay_async
from playhead.runtime.sinks import PendingAnswer
from playhead.runtime.step import Effect
from playhead.runtime.values.encode import encode, encode_arguments, encode_error, type_name

if TYPE_CHECKING:
    from playhead.model.steps import Form
    from playhead.protocol import EndFields
    from playhead.runtime.tools.calls import Body


def _stored(how: Resumed, effect: Effect) -> Record:
    if how.thrown is not None:
        return {"thrown": type_name(type(how.thrown))}
    if how.sent is None:
        return {}
    return dict(encode_arguments({"sent": how.sent}, effect.where.run.secrets))


class _Log(Follower):
    """What a running generator has yielded and received. It is saved at exit if abandoned."""

    def __init__(self, effect: Effect, form: Form) -> None:
        self._effect, self._form, self._secrets = effect, form, effect.where.run.secrets
        self._items: list[Any] = []
        self._received: dict[str, Record] = {}
        effect.where.run.unfinished[effect.id] = lambda: self.ended(GeneratorExit(), Resumed())

    def within(self) -> Any:
        return self._effect.within()

    @contained
    def yielded(self, item: Any) -> None:
        self._items.append(encode(item, self._secrets))

    @contained
    def resumed(self, how: Resumed) -> None:
        if stored := _stored(how, self._effect):
            self._received[str(len(self._items))] = stored

    @contained
    def ended(self, error: BaseException, last: Resumed) -> PendingAnswer:
        self._effect.where.run.unfinished.pop(self._effect.id, None)
        fields: EndFields = {"form": self._form}
        more: Record = {"received": self._received} if self._received else {}
        if isinstance(error, GeneratorExit):
            more["open"] = True
        elif isinstance(error, StopIteration) and error.value is not None:
            more["returned"] = encode(error.value, self._secrets)
        elif not isinstance(error, ENDS):
            fields["error"] = encode_error(error, self._secrets)
            more |= {"rethrown": True} if error is last.thrown else {}
        stored = {TAG: "generator", "value": self._items, **more} if more else self._items
        self._effect.end(fields, dump_json(stored))
        return self._effect.answer


def live(effect: Effect, source: Any) -> Any:
    """Relay a real generator, sync or async, recording what it yields, receives and returns."""
    if isinstance(source, Generator):
        return relay(lambda: (source, _Log(effect, "generator")))()
    return relay_async(lambda: (source, _Log(effect, "async_generator")))()


class _Script:
    """What a generator is to give, which holds only while the program treats it as before."""

    def __init__(self, effect: Effect) -> None:
        self._effect, answer = effect, effect.decision
        value: Any = json.loads(answer.payload) if answer.payload else None
        self._stored: Record = value if tag_of(value) == "generator" else {"value": value}
        items = self._stored["value"]
        if items is None and answer.record.get("error"):
            items = []
        self.items: list[Any] = items if isinstance(items, list) else [items]

    def check(self, count: int, how: Resumed) -> None:
        """Fail if the program resumes the generator after `count` items other than as recorded."""
        before, now = (
            self._stored.get("received", {}).get(str(count), {}),
            _stored(how, self._effect),
        )
        is_edited = not self._effect.decision.record.get("as_recorded")
        differs = now != before and b"REDACTED" not in dump_json(before)
        is_past_end = self._stored.get("open") and count == len(self.items)
        # As when the event loop ends, and cancels the closing of a generator that was left open.
        is_stopped = not isinstance(how.thrown, Exception) and (differs or is_past_end)
        if how.thrown is not None and (is_edited or is_stopped):
            raise how.thrown
        if differs and not is_edited:
            self._effect.fail(
                f"After item {count}, the program {_describe(now)} this generator, where in "
                f"the recording it {_describe(before)} it. Run it with --rerun in a fork."
            )
        if is_past_end:
            self._effect.fail(
                f"The program asks this generator for item {count + 1}, but in the recording it "
                "stopped reading before that. Run it with --rerun in a fork."
            )

    def ending(self, last: Resumed) -> Any:
        if self._stored.get("rethrown") and last.thrown is not None:
            raise last.thrown  # `@contextmanager` knows it by its identity.
        if error := self._effect.given_error():
            raise error
        return self._effect.decoded(self._stored.get("returned"))


def _describe(received: Record) -> str:
    if "thrown" in received:
        return f"throws {received['thrown'].rpartition(':')[2]} into"
    return f"sends {json.dumps(received['sent'])[:80]} to" if received else "only reads"


@contextlib.contextmanager
def _quietly(effect: Effect) -> Generator[None, None, None]:
    with effect.within(), contextlib.suppress(Exception):
        yield


def _also_started(effect: Effect, body: Body, kind: type) -> Any:
    """Start the real generator if its body is to run too, as a `local` tool's is.

    Else return None.
    """
    if effect.decision.record.get("also_run"):
        with _quietly(effect):
            return source if isinstance(source := body(None), kind) else None
    return None


def given(effect: Effect, body: Body) -> Generator[Any, Any, Any]:
    """Yield the recorded or edited items in place of the real generator's."""
    script, how = _Script(effect), Resumed()
    real = _also_started(effect, body, GeneratorType)

    def advance() -> None:
        if real:
            with _quietly(effect):
                how.pass_to(real)

    try:
        for count, item in enumerate(script.items, 1):
            advance()
            try:
                how = Resumed((yield effect.decoded(item)))
            except GeneratorExit:
                raise
            except BaseException as thrown:
                how = Resumed(thrown=thrown)
            script.check(count, how)
        advance()
    finally:
        if real:
            with _quietly(effect):
                real.close()
        effect.end_as_given()
    effect.answer.wait()
    return script.ending(how)


async def given_async(effect: Effect, body: Body) -> AsyncGenerator[Any, Any]:
    """Do the same as `given`, for an async generator."""
    script, how = _Script(effect), Resumed()
    real = _also_started(effect, body, AsyncGeneratorType)

    async def advance() -> None:
        if real:
            with _quietly(effect):
                await how.pass_to_async(real)

    try:
        for count, item in enumerate(script.items, 1):
            await advance()
            try:
                how = Resumed((yield effect.decoded(item)))
            except GeneratorExit:
                raise
            except BaseException as thrown:
                how = Resumed(thrown=thrown)
            script.check(count, how)
        await advance()
        if how.thrown is None:
            await effect.await_cancellation()
    finally:
        if real:
            with _quietly(effect):
                await real.aclose()
        effect.end_as_given()
    await effect.answer.waited()
    script.ending(how)
