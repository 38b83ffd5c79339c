"""Whatever is wrong with the workspace, the agent's output and exit status are its own."""

import fcntl
import os
import resource
import sqlite3
import sys
from contextlib import ExitStack, closing

import pytest

from harness import calls, says

AGENT = """
import sys
from chat import in_turn, loop

def look_up(page):
    return str(page) * 2000

print("Starting.")
loop(in_turn(look_up), ["look_up"], sys.argv[1])
sys.exit(3)
"""
IN_A_BLOCK = """
import playhead
with playhead.record("block"):
    import agent
"""


@pytest.fixture(autouse=True)
def agent(playhead, provider):
    def answer(received):
        question, turns = received.prompt.messages[1].text, len(received.prompt.messages)
        return calls("look_up", page=turns) if turns < 6 else says(f"Done with {question}.")

    provider.script(then=answer)
    playhead.write("agent.py", AGENT)
    playhead.write("block.py", IN_A_BLOCK)
    playhead.env["PYTHONDONTWRITEBYTECODE"] = "1"  # A size limit would cut such files short.


def assert_unharmed(result, question="it"):
    assert (result.stdout, result.exit_code) == (f"Starting.\nDone with {question}.\n", 3), result
    assert "Traceback" not in result.stderr


def with_room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_the_agent_alone_is_the_measure(playhead):
    assert_unharmed(playhead.python("agent.py", "it", exit=None))


@pytest.mark.parametrize("room", [0, 10, 100, 1500, 4000])
def test_a_disk_that_is_full_at_any_point(playhead, room):
    recorded = playhead.record("agent.py", "it", exit=None, preexec_fn=with_room_for(room))

    assert_unharmed(recorded)
    assert recorded.stderr.count("not saved") == 1, recorded
    assert "did not load" not in recorded.stderr and "no model call" not in recorded.stderr
    for run in playhead.runs():
        assert run.status != "running"


def test_a_full_disk_that_holds_the_log_of_stderr_too(playhead, tmp_path):
    with open(tmp_path / "log", "w") as log:
        limit = with_room_for(0)
        recorded = playhead.record("agent.py", "it", exit=None, preexec_fn=limit, stderr=log)

    assert (recorded.stdout, recorded.exit_code) == ("Starting.\nDone with it.\n", 3)


@pytest.mark.parametrize("blocked", [".playhead", ".playhead/journals"])
def test_a_workspace_that_cannot_be_written(playhead, blocked):
    # Permissions would not stop root, and a file in a directory's place stops everybody.
    (playhead.directory / blocked).parent.mkdir(exist_ok=True)
    playhead.write(blocked, "in the way")

    for result in (playhead.record("agent.py", "it", exit=None), in_a_block(playhead)):
        assert_unharmed(result)
        assert result.stderr.count("not saved") == 1, result


def in_a_block(playhead, **options):
    return playhead("block.py", "it", command=(sys.executable,), exit=None, **options)


def test_a_full_disk_under_a_recorded_block(playhead):
    assert_unharmed(in_a_block(playhead, preexec_fn=with_room_for(0)))


def test_a_workspace_that_is_deleted_during_the_run(playhead):
    removal = 'import shutil; shutil.rmtree(".playhead"); print("Starting.")'
    playhead.change("agent.py", 'print("Starting.")', removal)

    recorded = playhead.record("agent.py", "it", exit=None)

    assert_unharmed(recorded)
    assert "did not load" not in recorded.stderr


def test_a_locked_workspace_delays_nothing_and_loses_nothing(playhead):
    assert playhead.runs() == []
    with ExitStack() as stack:
        database = stack.enter_context(closing(sqlite3.connect(playhead.workspace / "archive.db")))
        database.execute("BEGIN EXCLUSIVE")
        for directory in (playhead.workspace, playhead.workspace / "journals"):
            stack.callback(os.close, descriptor := os.open(directory, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX)

        assert_unharmed(playhead.record("agent.py", "it", exit=None))

    assert playhead.outline() == ["model", "tool:look_up"] * 2 + ["model"]


def test_sixteen_processes_record_into_a_new_workspace_while_it_is_read(playhead):
    agents = {f"q{n}": playhead.start("run", "agent.py", f"q{n}") for n in range(16)}

    for question, process in agents.items():
        stdout, stderr = process.communicate()
        assert (stdout, process.returncode) == (f"Starting.\nDone with {question}.\n", 3)
        assert stderr.startswith("playhead: recorded run") and stderr.count("\n") == 1
        playhead.runs()

    runs = [playhead.show(run) for run in playhead.runs()]
    assert sorted(run.output for run in runs) == sorted(f"Done with {q}." for q in agents)
    assert {(run.exit_code, *(step.status for step in run.steps)) for run in runs} == {
        (3, *["ok"] * 5)
    }
    assert os.listdir(playhead.workspace / "journals") == []
