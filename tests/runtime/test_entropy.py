import sys

import pytest

from harness import says
from harness.envs import ROOT
from harness.pythons import environment


def test_a_prompt_with_the_time_replays_and_one_changed_word_is_caught(playhead, provider):
    provider.script(then=says("Ok."))
    recorded = playhead.record("knows_the_time.py")
    provider.script()
    playhead.change("knows_the_time.py", "started = ", "\n\nstarted = ")  # Lines may move.
    assert playhead.replay().stdout == recorded.stdout

    playhead.change("knows_the_time.py", "$50", "$80")
    diverged = playhead.replay("--json", exit=3)

    assert diverged.json["divergence"]["step"] == 1
    assert "differs at messages[0].content" in diverged.json["divergence"]["reason"]
    assert 'recorded  "Refund orders under $50.' in diverged.stderr
    assert 'now       "Refund orders under $80.' in diverged.stderr
    assert "playhead fork" in diverged.stderr
    assert provider.received == []


def test_a_uuid_drawn_after_the_fork_point_is_new(playhead, provider):
    provider.script(then=says("Ok."))
    before, after, real_type = playhead.record("knows_the_time.py").stdout.split()

    forked = playhead.fork("--at", "model#2").json["stdout"]

    assert forked.split()[0] == before
    assert forked.split()[1] != after
    assert real_type == "True"
    assert playhead.replay().stdout == forked


def test_a_seeded_program_draws_what_it_does_under_plain_python(playhead):
    playhead.write(
        "seeded.py",
        "import random\nrandom.seed(4)\n"
        "print(random.random(), random.sample(range(99), 5), random.gauss(0, 1))",
    )
    assert playhead.record("seeded.py").stdout == playhead.python("seeded.py").stdout


def test_a_field_is_named_when_it_differs_and_passes_once_declared_volatile(playhead, provider):
    playhead.write(
        "agent.py",
        "import os\nfrom chat import complete\n"
        "said = [{'role': 'user', 'content': f'Ticket T-{os.getpid():08x}'}]\n"
        "complete(said, metadata={'request': str(os.getpid()), 'team': 'a'})\n",
    )
    provider.script(says("Ok."))
    playhead.record("agent.py")

    playhead.write("playhead.toml", "volatile_text = ['T-[0-9a-f]{8}']\n")
    assert "differs at metadata.request" in playhead.replay(exit=3).stderr
    playhead.change("playhead.toml", "\n", "\nvolatile = ['metadata.request']\n")
    playhead.replay()
    playhead.change("agent.py", "'a'", "'b'")
    assert "differs at metadata.team" in playhead.replay(exit=3).stderr


TASKS = """
import asyncio, sys, time, uuid
import playhead
from chat import ask

@playhead.tool
async def wait(name): await asyncio.sleep(0.01)

async def work(name):
    first = uuid.uuid4()
    await wait(name)
    return name, first, uuid.uuid4(), await asyncio.to_thread(lambda: time.time())

async def both():
    with playhead.record():
        print(ask(repr([uuid.uuid4(), *await asyncio.gather(work("a"), work("b"))])))

async def main():
    await asyncio.create_task(both())

__import__(sys.argv[1]).run(main())
"""


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_each_task_gets_its_own_values_although_a_replay_does_not_wait(playhead, provider, loop):
    if loop == "uvloop":  # Kept apart, since uvicorn would use it in every other test.
        home = ROOT / ".envs" / "uvloop"
        playhead.use_python(environment(sys.executable, home, "uvloop==0.24.0", "httpx"))
    playhead.write("agent.py", TASKS)
    provider.script(says("Seen."))
    playhead.record("agent.py", loop)

    assert playhead.replay().stdout == "Seen.\n"
