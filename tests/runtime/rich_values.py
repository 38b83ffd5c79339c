"""Values that are more than their content. The program uses each in a way that shows it."""

import collections
import collections.abc
import datetime
import os
import pathlib
import sys
import threading
import time
import types
import zoneinfo

import playhead


class Row(dict):
    def __init__(self, **columns):
        super().__init__(columns)
        self.__dict__ = self


class Page(list):
    next_token = None


class Recent(collections.deque):
    pass


class Day(datetime.date):
    pass


def unknown():
    return "unknown"


@playhead.tool
def fetch():
    page = Page([1])
    page.next_token = "p2"
    lisbon = zoneinfo.ZoneInfo("Europe/Lisbon")
    return {
        "groups": collections.defaultdict(list, a=[1]),
        "names": collections.defaultdict(unknown),
        "scores": collections.defaultdict(lambda: 5, a=1),
        "window": collections.deque([1, 2], maxlen=2),
        "recent": Recent([1], maxlen=1),
        "page": page,
        "options": types.SimpleNamespace(a=1),
        "row": Row(id=7),
        "day": Day(2030, 1, 2),
        "path": pathlib.PureWindowsPath("C:/a"),
        "twice": datetime.datetime(2030, 10, 27, 1, 30, tzinfo=lisbon, fold=1),
        "clock": time.gmtime(0),
        "stat": os.stat(__file__),
        "by_id": {1: ("a",)},
        "keys": {}.keys(),
        "lock": threading.Lock(),
    }


@playhead.tool
def release(lock):
    return "released"


class Desk:
    @playhead.tool
    @staticmethod
    def pay():
        raise ConnectionError("down") from TimeoutError("too slow")


try:
    Desk().pay()
except ConnectionError as error:
    cause = error.__cause__
got = fetch()
got["groups"]["b"].append(2)
got["window"].append(3)
got["recent"].append(2)
got["row"].id = 8
print(got["groups"], got["names"]["x"], got["scores"]["a"], got["window"], got["recent"])
print(got["page"].next_token, got["row"], got["clock"].tm_zone, got["stat"].st_mtime)
print(
    [got[name] for name in ("day", "path", "twice", "by_id", "options")], got["twice"].utcoffset()
)
print(repr(cause), isinstance(got["lock"], collections.abc.Iterable))
print(release(got["lock"]) if got["lock"] else "no lock")
if "factory" in sys.argv:
    print(got["scores"]["b"])
if "truth" in sys.argv:
    print(bool(got["keys"]))
