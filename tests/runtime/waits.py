"""Waits in its fourth step. With `count`, it reports how many SIGINTs it gets."""

import os
import signal
import sys
import time
from pathlib import Path

from chat import in_turn, loop

got = []


def look():
    return "seen"


def wait():
    Path("pid.tmp").write_text(str(os.getpid()))
    os.rename("pid.tmp", "pid")
    while not got:
        time.sleep(0.01)
    time.sleep(0.3)
    sys.exit(10 + len(got))


if "count" in sys.argv:
    signal.signal(signal.SIGINT, lambda *_: got.append(1))
loop(in_turn(look, wait))
