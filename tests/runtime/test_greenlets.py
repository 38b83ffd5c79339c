"""Greenlets are strands, under gevent and without it."""

import itertools
import time

import pytest

from harness import calls, says
from harness.envs import python_of


@pytest.fixture(autouse=True)
def _with_gevent(playhead, provider):
    playhead.use_python(python_of("data"))
    playhead.env["ORDER"] = "012"
    numbers = itertools.count()
    provider.script(then=lambda _: says(f"Reply {next(numbers)}"))


@pytest.mark.parametrize("mode", ["raw", "plain", "patched"])
def test_each_greenlet_gets_its_own_values_in_any_order(playhead, mode):
    recorded = playhead.record("green.py", mode)
    assert recorded.stdout.count("Reply") == 3

    playhead.env["ORDER"] = "102"
    assert playhead.replay().stdout == recorded.stdout


def test_a_held_answer_lets_other_greenlets_run_and_a_stop_is_quiet(playhead, provider):
    def last_first(received):
        time.sleep(0.3 * (2 - int(received.prompt.messages[-1].text[-1])))
        return says("Done.")

    provider.script(then=last_first)
    playhead.env["RACE"] = "1"
    recorded = playhead.record("green.py", "patched")
    assert recorded.stdout.startswith("finished 2\nfinished 1\nfinished 0\n")
    assert playhead.replay().stdout == recorded.stdout

    playhead.change("green.py", "Wait {", "Stop {")
    diverged = playhead.replay(exit=3)
    assert (diverged.stdout, "Traceback" in diverged.stderr) == ("", False)


def test_a_greenlet_is_inside_the_tool_that_spawned_it(playhead, provider):
    provider.script(calls(("research", {})), then=says("Done."))
    playhead.record("green.py", "tool")

    _, tool, inside, _, outside = playhead.show()["steps"]
    assert (inside["parent"], outside["parent"]) == (tool["id"], None)
    playhead.replay()


def test_a_run_from_before_greenlets_were_told_apart_still_replays(playhead):
    playhead.add("green.py")
    as_before = "from playhead.runtime import greenlets\ngreenlets._place = lambda *_: None\n"
    playhead.write("green.py", as_before + (playhead.directory / "green.py").read_text())
    recorded = playhead.record("green.py", "plain")

    playhead.change("green.py", as_before, "")
    assert playhead.replay().stdout == recorded.stdout
