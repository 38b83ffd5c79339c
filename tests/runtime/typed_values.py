"""Tools whose values are no JSON. The program prints their types and contents."""

import collections
import dataclasses
import datetime
import decimal
import enum
import pathlib
import sys
import threading
import uuid
import zoneinfo
from typing import NamedTuple

import pydantic
from chat import loop, touch_world


class Status(enum.Enum):
    LOST = "lost"
    DELIVERED = "delivered"


@dataclasses.dataclass(frozen=True, slots=True)
class Order:
    id: str
    status: Status


class Customer(pydantic.BaseModel, extra="allow"):
    name: str
    orders: list[Order]


class Point(NamedTuple):
    x: int
    y: float


class Plain:
    def __init__(self):
        self.items = {1: "one", "$": (2,)}

    def __repr__(self):
        return f"Plain({self.items})"


class Refused(Exception):
    def __init__(self, code):
        super().__init__(f"refused with {code}")
        self.code = code


def fetch(what):
    touch_world(what)
    if what == "error":
        raise Refused(402)
    if what == "missing":
        open("/no/such/file")  # noqa: SIM115
    if what == "order":
        return Order("A-17", Status.LOST)
    if what == "lock":
        cycle = {"lock": threading.Lock()}
        cycle["self"] = cycle
        return cycle
    return [
        Customer(name="Zoë", orders=[Order("A-17", Status.LOST)], vip=True),
        Point(1, float("inf")),
        Plain(),
        b"\x00\xff",
        {3},
        "NUL \x00 and \\u0000",
        datetime.datetime(2030, 1, 2, 3, 4, tzinfo=zoneinfo.ZoneInfo("Europe/Lisbon")),
        datetime.date(2030, 1, 2),
        datetime.timedelta(minutes=1),
        decimal.Decimal("1.10"),
        uuid.UUID(int=7),
        pathlib.Path("a/b"),
        collections.Counter("aab"),
        collections.OrderedDict(b=1, a=2),
        2**70,
    ]


def serve(what):
    try:
        value = fetch(what)
    except (Refused, FileNotFoundError) as error:
        value = [type(error), str(error), getattr(error, "code", None), error.args]
    if what == "lock":
        print(value["lock"].acquire() if "use" in sys.argv else sorted(value))
        return "a lock"
    print(repr(value))
    return repr(value)


loop(lambda asked: [serve(**given) for _, given in asked])
