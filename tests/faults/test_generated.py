"""The promises of replay and fork, on agents that nobody wrote. A seed names each agent."""

import itertools
import json
import os
import random
import sys
from collections import Counter

import pytest

import playhead as api
from harness import Raw, calls, says

SEEDS = range(int(os.environ.get("PLAYHEAD_TEST_AGENTS", 6)))
LEAVES = ("ask", "stream", "loop", "tool", "tool", "draw")
BRANCHES = ("sequence", "span", "pool", "threads", "tasks", "tool")
STUBS = dict.fromkeys(("pay", "pay_async", "refund"), "stubbed")


def plan(seed):
    rng, numbers = random.Random(seed), itertools.count()

    def node(depth, do=None):
        branches = depth > 0 and (do or rng.random() < 0.6)
        do = do or rng.choice(BRANCHES if branches else LEAVES)
        fails = rng.random() < 0.15
        return {
            "do": do,
            "key": f"{'refused' if fails else do}{next(numbers)}",
            "fails": fails,
            "depends": rng.random() < 0.5,
            "inner": [node(depth - 1) for _ in range(rng.randint(2, 3) if branches else 0)],
        }

    first = node(0, "ask") | {"key": "first"}
    return [first, node(2, BRANCHES[seed % len(BRANCHES)]), node(2), node(0)]


def answer(received):
    prompt = received.prompt
    key = prompt.messages[-1].text.partition(" ")[0]
    if key.startswith("refused"):
        return Raw(b'{"error": {"message": "No."}}', 400)
    if prompt.tools and len(prompt.messages) == 2:
        return calls("refund", key=key)
    return says(f"{os.urandom(3).hex()} {os.urandom(3).hex()}")


def outside_tools(run):
    steps = {step.id: step for step in run.steps}

    def is_inside(step):
        parent = steps.get(step.parent)
        return parent is not None and (parent.kind == "tool" or is_inside(parent))

    return [step for step in run.steps if step.kind != "span" and not is_inside(step)]


def contents(archive, run, steps):
    whole = (archive.step(run, step.n) for step in steps)
    return Counter(json.dumps([s.kind, s.name, s.status, s.input, s.output]) for s in whole)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_replay_is_the_recording_and_a_fork_shares_its_past(
    playhead, provider, monkeypatch, capfd, seed
):
    playhead.write("plan.json", json.dumps(plan(seed)))
    provider.script(then=answer)
    recorded = playhead.record("generated.py", exit=None)
    assert recorded.exit_code == 0 or recorded.stderr.startswith("Traceback"), recorded
    ran, asked = playhead.lines(), len(provider.received)
    assert asked and len(ran) == len(set(ran)), recorded
    monkeypatch.setenv("OPENAI_BASE_URL", playhead.env["OPENAI_BASE_URL"])
    monkeypatch.setenv("OPENAI_API_KEY", playhead.keys["OPENAI_API_KEY"])
    archive = api.open(playhead.workspace)
    parent = archive.run()
    assert sum(step.kind == "model" for step in parent.steps) == asked
    assert sum(step.kind == "tool" for step in parent.steps) == len(ran)

    monkeypatch.setenv("PLAYHEAD_START", "explain")

    for replay in (archive.replay(parent), archive.replay(parent)):
        assert (replay.status, replay.exit_code) == ("faithful", recorded.exit_code), replay
        assert replay.stdout == recorded.stdout
    assert sys.platform != "linux" or "the start was warm." in capfd.readouterr().err
    assert (playhead.lines(), len(provider.received)) == (ran, asked)

    rng, steps = random.Random(seed), outside_tools(parent)
    at = rng.choice(steps[1:] or steps)
    edits = [{"result": "edited"}, {"error": "edited"}] if at.kind == "tool" else [{}]
    fork = archive.fork(parent, at=at.n, stub=STUBS, **rng.choice(edits))

    assert fork.status in ("ok", "error"), fork
    past = contents(archive, parent, [step for step in steps if step.n < at.n])
    reused = [step for step in fork.steps if step.origin == "recorded"]
    assert not past - contents(archive, fork, reused)
    assert any(step.origin == ("edited" if at.kind == "tool" else "live") for step in fork.steps)
    assert playhead.lines() == ran
