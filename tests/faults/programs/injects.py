"""Plays each scene once for every place where the recorder works, with an exception there.

The places are found by watching a scene, so a new hook is covered without being named. A place is
a call out of Playhead's code, and the chain of Playhead's functions that led to it. Each play is a
fork of this process.

    injects.py MODULE FILE     plays that module's scenes, and writes each outcome to the file
"""

import atexit
import contextvars
import importlib
import json
import os
import pickle
import re
import sys
import tempfile
import threading
import traceback

import playhead

PACKAGE = os.path.dirname(playhead.__file__) + os.sep
HERE = os.path.dirname(os.path.abspath(__file__)) + os.sep
# What fails only when the interpreter does.
SOUND_TYPES = (dict, list, set, frozenset, tuple, str, type, contextvars.ContextVar)
SOUND_TYPES += (type(threading.Lock()), type(threading.RLock()))
SOUND_NAMES = {"isinstance", "len", "getattr", "hasattr", "setattr", "_getframe", "time", "next"}
SOUND_NAMES.add("vars")
SOUND_MODULES = ("collections", "contextlib", "inspect", "functools", "namedtuple_", "_weakrefset")


def is_ours(frame):
    return frame is not None and frame.f_code.co_filename.startswith(PACKAGE)


def chain(frame):
    """From the hook that the program entered, down to this frame."""
    names = []
    while is_ours(frame):
        names.append(f"{frame.f_code.co_filename.removeprefix(PACKAGE)}:{frame.f_code.co_name}")
        frame = frame.f_back
    return tuple(reversed(names))


def call_out(frame, event, function):
    """The frame of ours that calls out in this event, and the code or built-in that it calls."""
    if event == "c_call" and is_ours(frame):
        return frame, function
    if event == "call" and is_ours(frame.f_back) and not is_ours(frame):
        return frame.f_back, frame.f_code
    return None, None


def can_fail(frame, event, function):
    if event == "call":
        return not frame.f_globals.get("__name__", "").startswith(SOUND_MODULES)
    if function.__name__ in ("encode", "decode"):
        return True
    return not (isinstance(function.__self__, SOUND_TYPES) or function.__name__ in SOUND_NAMES)


def is_the_programs(caller, callee):
    """Whether a hook is passing the program's own call on, whose failure would be its own too."""
    if getattr(callee, "__self__", None) is sys.stdin:
        return True
    if caller.f_code.co_name == "find_after":  # It passes an import on to the other finders.
        return True
    code, values = caller.f_code, caller.f_locals
    handed = [*map(values.get, (*code.co_varnames[: code.co_argcount], *code.co_freevars))]
    handed.append(getattr(values.get("self"), "__dict__", {}).get("__wrapped__"))
    return any(
        getattr(each, "__code__", each) is callee or (type(each) is type(callee) and each == callee)
        for each in handed
        if callable(each)
    )


def watch(places):
    def profile(frame, event, function):
        if event == "call" and frame.f_code.co_filename.startswith(HERE):
            # A hook that has called back into the program, perhaps through a framework.
            places.update({chain(each): False for each, _ in traceback.walk_stack(frame)})
        caller, callee = call_out(frame, event, function)
        if caller is None:
            return
        if is_the_programs(caller, callee):
            places[chain(caller)] = False
        elif can_fail(frame, event, function):
            places.setdefault(chain(caller), len(chain(caller)) > 1)

    return profile


def fail_at(place, reached):
    name = place[-1].rpartition(":")[2]

    def profile(frame, event, function):
        calling = frame.f_back if event == "call" else frame
        if calling is None or calling.f_code.co_name != name:  # Nearly always, so it comes first.
            return
        caller, _ = call_out(frame, event, function)
        if caller and not reached and chain(caller) == place and can_fail(frame, event, function):
            reached.append(True)
            raise RuntimeError("an injected fault")

    return profile


def play(scene, profile=None, report=lambda: None):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            os.dup2(out.fileno(), 1)
            os.dup2(err.fileno(), 2)
            status = as_a_program(scene, profile)
            os.write(writing, pickle.dumps(report()))
            os._exit(status)
        os.close(writing)
        with open(reading, "rb") as pipe:
            reported = pickle.loads(data) if (data := pipe.read()) else None
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        stdout, stderr = (os.pread(file.fileno(), 1 << 20, 0).decode() for file in (out, err))
    stderr = [line for line in stderr.splitlines() if not line.startswith("playhead: ")]
    return {"stdout": stdout, "stderr": stderr, "status": status}, reported


def as_a_program(scene, profile):
    typed, typing = os.pipe()
    os.write(typing, b"Ada\nLovelace\n")
    os.dup2(typed, 0)
    status = 0
    threading.setprofile(profile)
    sys.setprofile(profile)
    try:
        scene()
    except SystemExit as leaving:
        status = leaving.code
    except BaseException as error:
        print(*traceback.format_exception_only(error), file=sys.stderr, end="")
        status = 1
    atexit._run_exitfuncs()
    sys.setprofile(None)
    sys.stdout.flush()
    return status


def loaded():
    return [name for name, module in sys.modules.items() if module], list(re._cache)


def places_in(scene):
    modules, patterns = play(scene, report=loaded)[1]
    for name in modules:
        importlib.import_module(name)  # Once here, and not in every play.
    for *_, pattern, flags in patterns:
        re.compile(pattern, flags)
    places = {}
    return play(scene, watch(places), lambda: [place for place in places if places[place]])[1]


def outcomes(scene, tried):
    yield {"place": None, "reached": False, "outcome": play(scene)[0]}
    for place in places_in(scene):
        # Each function once, and each way from a hook into the recorder once.
        if not tried.issuperset(keys := (place[-1], place[:5])):
            tried.update(keys)
            reached = []
            outcome, was = play(scene, fail_at(place, reached), reached.copy)
            yield {"place": " > ".join(place), "reached": bool(was), "outcome": outcome}


if __name__ == "__main__":
    scenes, tried = importlib.import_module(sys.argv[1]), set()
    results = {name: list(outcomes(scene, tried)) for name, scene in scenes.SCENES.items()}
    with open(sys.argv[2], "w") as file:
        json.dump(results, file)
