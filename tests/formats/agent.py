"""The program that made the real samples. They replay against it, so it must not change."""

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import json
import os
import pathlib
import random
import sys
import time
import uuid
import zoneinfo

import httpx
import pydantic

import playhead

Size = enum.Enum("Size", {"SMALL": 1})
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Parcel:
    grams: int


class Carrier(pydantic.BaseModel):
    code: str


class Code(str):
    def __repr__(self):
        return f"Code({self})"


class Shelf:
    def __init__(self, row):
        self.row = row

    def __repr__(self):
        return f"Shelf({self.row})"


NOTE = "The parcel left the depot on Monday.\nIt was last seen at the harbour.\n" * 3
VALUES = [
    *((1, 2), {3}, frozenset({4}), collections.deque([5], 2), {6: "six"}, {"$": 7}, {"$lines": 8}),
    *(b"\xff", bytearray(b"\x00"), float("inf"), 2**4096, 1j, decimal.Decimal("1.50")),
    *(fractions.Fraction(1, 3), uuid.UUID(int=9), pathlib.Path("labels/a.pdf")),
    *(datetime.date(2026, 3, 1), datetime.time(9, 30), datetime.timedelta(2, 3, 4)),
    datetime.datetime(2026, 3, 1, 9, 30, tzinfo=zoneinfo.ZoneInfo("UTC")),
    *(Size.SMALL, Point(1, 2), Parcel(250), Carrier(code="sea"), Code("A-17")),
    *(Shelf(4), collections.defaultdict(list, a=[1]), KeyError("shelf")),
]


def lookup(order):
    return {"note": NOTE, "values": VALUES}


@playhead.tool(effect="read")
def scans():
    yield "depot"
    return "harbour"


def journey():
    yield (yield from scans())


def ask(messages, **options):
    tools = [{"type": "function", "function": {"name": "lookup"}}]
    request = {"model": "gpt-4o", "messages": messages, "tools": tools, **options}
    return httpx.post(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", json=request)


def answer(question):
    messages = [{"role": "user", "content": question}]
    reply = ask(messages).json()["choices"][0]["message"]
    (call,) = reply["tool_calls"]
    found = lookup(**json.loads(call["function"]["arguments"]))
    assert repr(found["values"]) == repr(VALUES)
    assert list(journey()) == ["depot", "harbour"]
    messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": found["note"]}]
    lines = ask(messages, stream=True).text.splitlines()
    chunks = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
    text = "".join(c["delta"].get("content") or "" for each in chunks for c in each["choices"])
    return f"{text} {uuid.uuid4()} {time.time()} {random.random()}"


async def app(scope, receive, send):
    if scope["type"] == "http":
        text = answer((await receive())["body"].decode())
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": text.encode()})


if __name__ == "__main__":
    print(answer(sys.argv[-1] if sys.argv[1:] else "Where is order A-17?"))
