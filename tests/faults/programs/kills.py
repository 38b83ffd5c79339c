"""Does one piece of work many times, each in a fork of this process, and sends each a SIGKILL.

A moment is counted in calls to the system or to SQLite, so it is inside the work on any machine.
The fork says when it is there and carries on, so the signal can land in the middle of a call. It
waits for its death a few calls later. Prints how many were killed.

    kills.py record|open SEED DIRECTORY...     the first two are for runs that are not killed
"""

import os
import random
import signal
import sqlite3
import sys
import traceback
from pathlib import Path

LEEWAY = 3


def record(directory):
    import chat
    import httpx

    import playhead

    def seen(value):
        with open(directory / "seen.txt", "a") as file:
            print(value, file=file)

    def serve_all(asked):
        seen("model")
        seen(value := refund(**asked[0][1]))
        return [value]

    with httpx.Client(verify=False, timeout=120) as chat.client, playhead.record(directory.name):
        chat.loop(serve_all, ["refund"])
        seen("model")


def refund(turn):
    return f"refund {turn} {os.urandom(200).hex()}"


def open_archive(directory):
    from playhead.archive.store import Archive
    from playhead.workspace.location import Workspace

    Archive.open(Workspace(str(directory)))


def touches_the_world(function):
    owner = function.__self__
    if isinstance(owner, sqlite3.Connection | sqlite3.Cursor):
        return function.__name__.startswith(("execute", "commit", "close"))
    return function.__name__ in ("write", "open", "flock", "rename", "unlink", "mkdir", "recv")


def counted(work, directory, at_call):
    calls = 0

    def profile(frame, event, function):
        nonlocal calls
        if event == "c_call" and touches_the_world(function):
            calls += 1
            at_call(calls)

    sys.setprofile(profile)
    work(directory)
    sys.setprofile(None)
    return calls


def killed_at(moment, length, work, directory):
    hearing, telling = os.pipe()

    def at_call(number):
        if number == moment:
            os.write(telling, b"!")
        if number == min(moment + LEEWAY, length):
            signal.pause()

    if (child := os.fork()) == 0:
        try:
            counted(work, directory, at_call)
        except BaseException:
            traceback.print_exc()
        os._exit(0)
    os.close(telling)
    if os.read(hearing, 1):
        os.kill(child, signal.SIGKILL)
    os.close(hearing)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


if __name__ == "__main__":
    work = {"record": record, "open": open_archive}[sys.argv[1]]
    rng, (warming, measuring, *cut) = random.Random(sys.argv[2]), map(Path, sys.argv[3:])
    work(warming)
    length = counted(work, measuring, lambda _: None)
    # One from each stretch of the work, so that no short stretch, such as a commit's, is missed.
    moments = [1 + int(length * (n + rng.random()) / len(cut)) for n in range(len(cut))]
    print(sum(killed_at(at, length, work, each) for at, each in zip(moments, cut, strict=True)))
