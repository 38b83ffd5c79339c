import subprocess
import sys

import pytest

import playhead as api
from harness import calls, says

PLAIN = {"command": (sys.executable,)}  # A Python in which Playhead is installed.
STEPS = ["span:plan", "state:state", "retrieval:search", "model", "tool:send"]


def echo(received):
    return says(received.prompt.messages[-1].text)


def test_with_no_recording_the_api_does_nothing(playhead, provider):
    provider.script(then=echo)
    idle = playhead.python("uses_the_api.py", "idle", **PLAIN)
    assert (idle.stdout, idle.stderr) == ("All about tea. None Send a mail.\n", "")
    assert not playhead.workspace.exists()


def test_with_settings_that_cannot_be_read_the_program_runs_and_nothing_is_saved(
    playhead, provider
):
    playhead.write("playhead.toml", "[redact\n")
    provider.script(then=echo)
    done = playhead.python("uses_the_api.py", "block", **PLAIN)
    assert (done.stdout, playhead.workspace.exists()) == ("All about tea.\n", False)
    assert "nothing is recorded until the settings are mended" in done.stderr


def test_importing_playhead_imports_nothing_else():
    code = "import sys; old = set(sys.modules); import playhead; print(set(sys.modules) - old)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'playhead'}\n"


def test_a_block_is_a_run_that_others_can_read_while_its_process_lives(playhead, provider):
    provider.script(then=echo)
    playhead.add("uses_the_api.py")
    process = playhead.start("uses_the_api.py", "stay", stdin=subprocess.PIPE, **PLAIN)
    run = playhead.show(process.stderr.readline().strip())
    process.communicate("\n")

    assert (run.name, run.status, run.user, run.prompt_version) == ("block", "ok", "u1", "v7")
    assert run.labels == {"helpful": True, "rating": 5}
    assert playhead.outline() == STEPS
    assert (run.steps[0].intent, run.steps[1].parent) == ("planning", run.steps[0].id)
    assert playhead.show(step="state").output == {"steps": ["search", "answer"], "topic": "tea"}


def test_a_block_under_playhead_run_is_the_one_run_and_replays(playhead, provider):
    provider.script(then=echo)
    recorded = playhead.record("uses_the_api.py", "block")

    assert [run.name for run in playhead.runs()] == ["block"]
    assert playhead.replay().stdout == recorded.stdout
    assert (playhead.lines(), len(playhead.runs())) == (["tea"], 1)


def test_one_of_many_calls_at_once_is_replayed_and_forked_alone(playhead, provider):
    provider.script(then=echo)
    playhead.python("uses_the_api.py", "many", **PLAIN)
    runs = playhead.runs(session="s1")
    assert [playhead.outline(run) for run in runs] == [STEPS] * 8
    (third,) = (run.id for run in runs if playhead.show(run).result == "ALL ABOUT TOPIC 3.")

    playhead.replay(run=third)
    playhead.replay("uses_the_api:recorded_answer", run=third)
    fork = playhead.fork("--at", "retrieval", "--result", '["Nothing."]', run=third).json

    assert (fork["result"], len(playhead.lines())) == ("NOTHING.", 8)


def test_a_function_is_a_program(playhead, provider):
    provider.script(then=echo)
    playhead.add("uses_the_api.py")
    playhead("run", "uses_the_api:answer", "jam")
    assert playhead.show().result == "All about jam."
    playhead.replay()


def test_a_cell_that_is_run_twice_records_each_call_once(playhead, provider):
    cell = (
        "import playhead, chat\n"
        "def note(text): chat.touch_world(text)\n"
        "with playhead.record(): chat.loop(chat.in_turn(note))\n"
    )
    playhead.write(
        "notebook.py", f"for n in 1, 2: exec(compile({cell!r}, f'<cell {{n}}>', 'exec'))"
    )
    provider.script(*[calls("note", text="a"), says("Ok.")] * 2)
    playhead.python("notebook.py", **PLAIN)

    for run in map(playhead.show, playhead.runs()):
        assert [(step.kind, step.controlled) for step in run.steps] == [
            ("model", True),
            ("tool", True),
            ("model", True),
        ]
    assert len(playhead.runs()) == 2


def test_memory_stays_flat_over_two_thousand_runs(playhead):
    playhead.write(
        "server.py",
        "import playhead, resource\n"
        "page = playhead.tool(lambda n: str(n % 10) * 100_000)\n"
        "for n in range(2100):\n"
        "    with playhead.record(): page(n)\n"
        "    if n in (100, 2099): print(resource.getrusage(0).ru_maxrss)\n",
    )
    warm, last = map(int, playhead.python("server.py", **PLAIN).stdout.split())
    assert last - warm < 20_000  # In kB.
    assert len(list(playhead.workspace.glob("journals/*.journal"))) == 2100
    subprocess.run(["rm", "-r", playhead.workspace], check=True)


def test_a_fork_from_code_takes_python_values(playhead, provider, monkeypatch):
    provider.script(then=echo)
    playhead.record("uses_the_api.py", "idle")
    for name, value in {**playhead.env, **playhead.keys}.items():
        monkeypatch.setenv(name, value)
    archive = api.open()

    fork = archive.fork("last", at="retrieval:search", result=["12"], system="Be brief.")

    assert (fork.status, fork.output, fork.parent.step) == ("ok", "12", 3)
    difference = archive.diff(fork.parent.run, fork)
    assert difference.rows[difference.first_difference].steps == [3, 3]
    with pytest.raises(api.PlayheadError, match="does not fit"):
        archive.fork(fork, at="model#1", result=1)


def test_a_limit_on_runs_is_any_count(playhead):
    playhead.write("agent.py", "")
    playhead.record("agent.py")
    archive = api.open(playhead.workspace)

    assert [len(archive.runs(limit=limit)) for limit in (0, 2**70)] == [0, 1]
    for limit in (-1, 1.5):
        with pytest.raises(api.PlayheadError, match="is no limit"):
            archive.runs(limit=limit)
