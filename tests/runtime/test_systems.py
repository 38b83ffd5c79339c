"""Playhead where the terminal's encoding is narrow, and where there is no POSIX."""

import json
import sys

import pytest

from harness import calls, says

SAID = "Grüße → नमस्ते 🙂"
AGENT = """
from chat import in_turn, loop

def lookup():
    return "€ 5"

loop(in_turn(lookup), ["lookup"])
"""


@pytest.fixture
def recorded(playhead, provider):
    provider.script(calls("lookup"), then=says(SAID))
    playhead.write("agent.py", AGENT)
    playhead.record("agent.py")
    return playhead.show().id


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_no_command_crashes_on_a_narrow_encoding(playhead, recorded, encoding):
    playhead.env["PYTHONIOENCODING"] = encoding
    playhead("label", "last", f"note={SAID}")

    def printed(*words):
        with playhead.start(*words, encoding=encoding) as process:
            out, errors = process.communicate()
        assert (process.returncode, "Traceback" in errors) == (0, False), errors
        return out

    assert "model > lookup()" in printed("show", "last")
    assert "\\u0928" in printed("show", "last", "3")
    assert json.loads(printed("show", "last", "--json"))["output"] == SAID
    for words in ("list", "why last", "origin last 5", f"diff last {recorded}", "fork --help"):
        assert printed(*words.split())


# As near to Windows as this system gets.
NO_POSIX = """
import os, signal, socket, sys
import asyncio, subprocess, ssl, multiprocessing.connection
for module in ("fcntl", "resource", "termios", "pwd", "grp"):
    sys.modules[module] = None
for name in ("fork", "pread", "killpg", "getuid", "geteuid", "posix_spawn"):
    delattr(os, name)
del os.O_DSYNC, socket.MSG_CONFIRM
for name in ("SIGHUP", "SIGQUIT", "SIGUSR1", "SIGCHLD", "SIGKILL", "sigwait"):
    delattr(signal, name)
"""
DECORATED = """
import playhead

@playhead.xray
@playhead.tool(effect="write")
def refund(order):
    return f"refunded {order}"

@playhead.record
@playhead.span("turn")
def turn():
    playhead.label(good=True)
    return refund(playhead.state(order=7)["order"])

print(turn(), turn(), playhead.open().run().output)
"""


def test_without_posix_runs_are_read_and_decorators_do_nothing(playhead, recorded):
    playhead("export", "last", "-o", "run.playhead")
    (playhead.directory / "narrow").mkdir()
    playhead.write("narrow/sitecustomize.py", NO_POSIX)
    playhead.write("decorated.py", DECORATED)
    playhead.env["PYTHONPATH"] = str(playhead.directory / "narrow")

    playhead("import", "run.playhead")
    assert "lookup" in playhead("show", recorded).stdout
    for words in ("list", "why last", "--help", "export last -o run.html", "label last seen=1"):
        playhead(*words.split())
    for words in ("run agent.py", f"replay {recorded}", f"fork {recorded} --at 1", "demo"):
        assert "WSL" in playhead(*words.split(), exit=2).stderr, words
    done = playhead("decorated.py", command=(sys.executable,))
    assert (done.stdout, done.stderr.count("WSL")) == (f"refunded 7 refunded 7 {SAID}\n", 1)
