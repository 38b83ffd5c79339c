"""Tools of every shape, none decorated. Each leaves a line in the ledger when its body runs."""

import asyncio
import functools
import inspect
import json
import sys
from concurrent.futures import ThreadPoolExecutor

from chat import loop, touch_world


def did(name, value):
    touch_world(name)
    return f"{name} got {value!r}"


def plain(x):
    return did("plain", x)


def make_closure(prefix):
    def closure(x):
        return prefix + did("closure", x)

    return closure


class Desk:
    def method(desk, x):
        return did("method", x)

    @staticmethod
    def static(x):
        return did("static", x)

    @classmethod
    def of_class(cls, x):
        return did("of_class", x)

    def __call__(self, x):
        return did("callable_object", x)


class NamedTool:
    name = "named_object"

    def run(self, x):
        return did(self.name, x)


async def coroutine(x):
    await asyncio.sleep(0)
    return did("coroutine", x)


def generator(x):
    yield did("generator", x)
    yield "more"


async def async_generator(x):
    yield did("async_generator", x)


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs).upper()

    return wrapper


@logged
def decorated(x):
    return did("decorated", x)


def converted(x: int):
    return did("converted", x + 1)


def takes_a_dict(arguments):
    return did("takes_a_dict", arguments["x"])


def _under_another_name(label, x):
    return did(label, x)


def run_tool(name, arguments):
    if name == "dispatched":
        return did(name, arguments["x"])
    if name in ("dispatched_too", "never"):
        return did(name, arguments["x"])
    raise KeyError(name)


REGISTRY = {
    "a_lambda": lambda x: did("a_lambda", x),
    "a_partial": functools.partial(_under_another_name, "a_partial"),
    "callable_object": Desk(),
    "in_an_entry": {"run": lambda x: did("in_an_entry", x)},
}
OBJECTS = [NamedTool()]


async def collect(items):
    return [item async for item in items]


def serve(name, given, closure):
    if name.startswith("dispatched"):
        return run_tool(name, given)
    if name == "converted":
        return converted(int(given["x"]))
    if name == "takes_a_dict":
        return takes_a_dict(given)
    if name == NamedTool.name:
        return OBJECTS[0].run(**given)
    found = REGISTRY.get(name) or getattr(Desk(), name, None) or globals().get(name) or closure
    function = found["run"] if isinstance(found, dict) else found
    if inspect.iscoroutinefunction(function):
        return asyncio.run(function(**given))
    if inspect.isasyncgenfunction(function):
        return asyncio.run(collect(function(**given)))
    if inspect.isgeneratorfunction(function):
        return list(function(**given))
    return function(**given)


def serve_all(asked, closure):
    work = [functools.partial(serve, name, given, closure) for name, given in asked]
    if sys.argv[1] == "pool":
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda call: call(), work))
    if sys.argv[1] == "gather":

        async def together():
            return await asyncio.gather(*map(asyncio.to_thread, work))

        return asyncio.run(together())
    return [call() for call in work]


for conversation in ("first ", "second "):  # The second has a closure that did not exist before.
    loop(functools.partial(serve_all, closure=make_closure(conversation)))
print(json.dumps(str(inspect.signature(converted))), inspect.getsource(plain).split()[1])
