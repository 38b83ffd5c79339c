"""Greenlets that each read the clock and chance and make an equal call, in a given order."""

import os
import sys

MODE = sys.argv[1]
if MODE == "patched":
    from gevent import monkey

    monkey.patch_all()

import random  # noqa: E402
import time  # noqa: E402
import uuid  # noqa: E402

import gevent.pool  # noqa: E402
import greenlet  # noqa: E402
from chat import ask, in_turn, loop  # noqa: E402

ORDER = [int(digit) for digit in os.environ["ORDER"]]
seen = {}


def work(number):
    if MODE != "raw":
        gevent.sleep(0.05 * ORDER.index(number))
    seen[number] = (uuid.uuid4().hex, random.random(), time.time(), ask("The same."))


def slow(number):
    ask(f"Wait {number}")
    print("finished", number)


def research():
    return gevent.spawn(ask, "Inside.").get()


if MODE == "raw":
    workers = [greenlet.greenlet(work) for _ in ORDER]
    for number in ORDER:
        workers[number].switch(number)
elif os.environ.get("RACE"):
    gevent.joinall([gevent.spawn(slow, number) for number in range(3)])
elif MODE == "tool":
    loop(in_turn(research), ["research"])
    gevent.spawn(ask, "Outside.").get()
else:
    gevent.pool.Pool(3).map(work, range(3))
print(sorted(seen.items()))
