import time
from concurrent.futures import ThreadPoolExecutor

import playhead as api
from harness import says
from harness.cli import outline


def echo(received):
    text = received.prompt.messages[-1].text
    time.sleep({"slow": 0.3, "middling": 0.15}.get(text, 0))
    return says(text[:4].upper())


def test_gathered_calls_get_their_own_results_in_the_recorded_order(
    playhead, provider, monkeypatch
):
    provider.script(then=echo)
    recorded = playhead.record("races.py", "gather")
    assert all(pair in recorded.stdout for pair in ("quick=QUIC", "middling=MIDD", "slow=SLOW"))

    monkeypatch.setenv("OPENAI_BASE_URL", provider.url + "/v1")
    archive = api.open(playhead.workspace)
    with ThreadPoolExecutor(3) as pool:
        replays = list(pool.map(archive.replay, ["last"] * 50))

    assert {(replay.status, replay.stdout) for replay in replays} == {("faithful", recorded.stdout)}


def test_tools_in_a_pool_belong_to_the_step_that_submitted_them(playhead, provider):
    provider.script(then=echo)
    recorded = playhead.record("races.py", "pool")
    span, *tools, _ = playhead.show()["steps"]
    assert [tool["parent"] for tool in tools] == [span["id"]] * 3
    assert len(playhead.runs()) == 1
    for _ in range(3):
        assert playhead.replay().stdout == recorded.stdout

    slow = next(t["n"] for t in tools if playhead.show(step=t["n"])["input"] == {"name": "slow"})
    fork = playhead.fork("--at", slow, "--result", "LATE").json

    assert fork["stdout"] == recorded.stdout.replace("SLOW", "LATE")
    assert sorted(outline(fork)[1:4]) == [
        "tool:work edited",
        "tool:work recorded",
        "tool:work recorded",
    ]
    assert len(playhead.lines()) == 3


def test_a_diff_keeps_the_calls_of_parallel_spans_apart(playhead, provider):
    playhead.write(
        "agent.py",
        "import sys, time, threading, playhead\nfrom chat import ask\n"
        "def work(name):\n"
        "    with playhead.span(name):\n"
        "        together.wait()\n"
        "        time.sleep(0.2 * (name == sys.argv[1]))\n"
        "        ask(name + ' ' + sys.argv[1])\n"
        "together = threading.Barrier(2)\n"
        "for name in 'ab': threading.Thread(target=work, args=name).start()\n",
    )
    provider.script(then=says("Ok."))
    for late in "ab":
        playhead.record("agent.py", late)
    runs = [playhead.show(run) for run in playhead.runs()]

    for row in api.open(playhead.workspace).diff(*runs).rows:
        steps = [run.steps[n - 1] for run, n in zip(runs, row.steps, strict=True)]
        spans = [
            {s.id: s.name for s in run.steps}[step.parent or step.id]
            for run, step in zip(runs, steps, strict=True)
        ]
        assert spans[0] == spans[1]
