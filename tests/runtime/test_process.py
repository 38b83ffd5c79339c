"""Under `playhead run`, a program behaves as it does under plain Python."""

import os
import pty
import resource
import signal
from pathlib import Path

import pytest

from harness import calls, says
from harness.cli import wait_until

ASKS = "from chat import ask\nprint(ask('Hello'))\n"


def without_remarks(stderr):
    return [line for line in stderr.splitlines() if not line.startswith("playhead: ")]


def test_arguments_stdin_traceback_and_status_are_the_programs_own(playhead, provider):
    provider.script(then=calls("divide", by=0))
    words = ("crashes.py", "--name", "two words", "--json")
    bare = playhead.python(*words, stdin="piped\r\n", exit=1)
    recorded = playhead.record(*words, stdin="piped\r\n", exit=1)

    assert recorded.stdout == bare.stdout
    assert without_remarks(recorded.stderr) == bare.stderr.splitlines()
    assert "ZeroDivisionError" in bare.stderr
    run = playhead.show()
    assert (run["status"], run["exit_code"], run["stdout"]) == ("error", 1, bare.stdout)

    replayed = playhead.replay("--json").json  # A crash is faithful too, and needs no stdin.
    assert replayed.pop("sandbox") in ("sandbox", "enforced", "in-process")
    assert replayed == {
        "status": "faithful",
        "stdout": run["stdout"],
        "exit_code": 1,
        "divergence": None,
    }


def test_it_records_where_playhead_is_not_installed_and_through_any_command(playhead, provider):
    playhead("-c", "import playhead", command=("python",), exit=1)
    playhead.add()
    playhead.write("agent.py", ASKS)
    site = playhead.directory / "site"
    site.mkdir()
    (site / "sitecustomize.py").write_text("print('theirs')")
    playhead.env["PYTHONPATH"] = str(site)
    provider.script(says("One."), says("Two."))

    shell = ("sh", "-c", "python agent.py && python -m agent; exit 7")
    recorded = playhead("run", "--name", "n", "--tag", "a=b", "--user", "u", "--", *shell, exit=7)

    assert "theirs\nOne.\ntheirs\nTwo.\n" in recorded.stdout
    run = playhead.show()
    assert (run["name"], run["tags"], run["user"]) == ("n", {"a": "b"}, "u")
    assert playhead.outline() == ["model", "model"]
    assert "theirs\nOne.\ntheirs\nTwo.\n" in playhead.replay().stdout


def test_the_program_keeps_its_terminal_and_replays_what_was_typed(playhead, provider):
    playhead.add()
    playhead.write(
        "agent.py",
        "import sys\nfrom chat import ask\n"
        "print(sys.stdin.isatty(), sys.stdout.isatty(), ask(input('you> ')))\n",
    )
    provider.script(says("Hello."))
    ours, theirs = pty.openpty()
    process = playhead.start("run", "agent.py", stdin=theirs, stdout=theirs, stderr=theirs)
    os.write(ours, b"good day\n")
    assert process.wait() == 0

    assert b"True True Hello." in os.read(ours, 4096)
    assert playhead.show(step="input")["output"] == "good day"
    assert playhead.replay().stdout == "you> False False Hello.\n"


def start_waiting(playhead, provider, *args):
    provider.script(calls("look"), calls("wait"))
    playhead.add("waits.py")
    process = playhead.start("run", "waits.py", *args, start_new_session=True)
    wait_until((playhead.directory / "pid").exists)
    return process, int((playhead.directory / "pid").read_text())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("whom", ["program", "playhead"])
def test_a_signal_loses_no_finished_step(playhead, provider, number, whom):
    process, program = start_waiting(playhead, provider)
    assert playhead.show()["status"] == "running"
    os.kill(program if whom == "program" else process.pid, number)
    process.communicate()

    assert process.returncode == -number
    run = wait_until(lambda: (run := playhead.show())["status"] != "running" and run)
    assert run["status"] == "interrupted"
    assert [step["status"] for step in run["steps"]] == ["ok", "ok", "ok", "incomplete"]
    assert not list(playhead.workspace.glob("journals/*.signs"))
    assert "up to where the recording was cut off" in playhead.replay().stderr
    if (whom, number) == ("program", signal.SIGKILL):
        assert "wait() was cut off in" in playhead.fork(exit=4).stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_reaches_the_program_exactly_once(playhead, provider, send):
    process, _ = start_waiting(playhead, provider, "count")
    send(process.pid, signal.SIGINT)
    process.communicate()
    assert process.returncode == 11


def test_a_deep_temporary_directory_is_no_obstacle(playhead, provider, tmp_path):
    (deep := tmp_path / ("deep" * 30)).mkdir()
    playhead.env["TMPDIR"] = str(deep)
    provider.script(says("Ok."))
    playhead.record("cart.py")
    assert playhead.replay().stdout == "Ok.\n[]\n"


def test_it_says_when_it_saw_nothing(playhead, provider):
    playhead.write("quiet.py", "open('ran.txt', 'a').write('ran\\n')")
    assert "no model call was seen" in playhead.record("quiet.py").stderr
    playhead.write("lacking.py", "import not_installed")
    assert "environment has to be active" in playhead.record("lacking.py", exit=1).stderr
    assert "the runtime did not load" in playhead("run", "--", "python", "-I", "quiet.py").stderr

    assert "has no steps" in playhead.replay(exit=2).stderr
    playhead.write("asks.py", ASKS)
    provider.script(says("Ok."))
    playhead.record("asks.py")
    isolated = playhead.replay("--", "python", "-I", "quiet.py", exit=2)
    assert "cannot load the runtime under -I" in isolated.stderr
    assert playhead.lines("ran.txt") == ["ran", "ran"]


def test_a_workspace_that_cannot_be_written_never_breaks_the_agent(playhead, provider):
    playhead.write("agent.py", "import playhead\n" + ASKS)
    playhead.env["PLAYHEAD_DIR"] = "/proc/playhead"  # Even root cannot write here.
    provider.script(says("Hi."))

    recorded = playhead.record("agent.py")

    assert recorded.stdout == "Hi.\n"
    assert recorded.stderr.count("playhead: ") == 1
    assert "this run is not saved" in recorded.stderr


def test_a_disk_that_fills_up_never_breaks_the_agent(playhead, provider):
    playhead.write("agent.py", "from chat import ask\nfor n in range(9): print(ask(str(n) * 900))")
    provider.script(then=says("Hi."))

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    playhead.env["PYTHONDONTWRITEBYTECODE"] = "1"
    recorded = playhead.record("agent.py", preexec_fn=small_disk)

    assert recorded.stdout == "Hi.\n" * 9
    assert recorded.stderr.count("The rest of the run was not saved") == 1
    run = playhead.show()
    assert run["steps"][0]["status"] == "ok"
    assert "not saved" in run["problems"][0]


def test_a_run_keeps_where_it_came_from_and_no_environment_value(playhead, provider):
    playhead.add()
    playhead.write("agent.py", ASKS)
    playhead.env["FAVOURITE_COLOUR"] = "a-very-particular-green"
    git = "git init -q && git add agent.py && git -c user.name=t -c user.email=t@t commit -qm one"
    playhead("-c", f"{git} && echo >> agent.py", command=("sh",))
    commit = playhead("rev-parse", "HEAD", command=("git",)).stdout.strip()
    provider.script(says("Hi."))
    del playhead.env["PLAYHEAD_DIR"]

    playhead.record("agent.py")

    assert b"particular-green" not in playhead.stored_bytes()
    assert playhead.workspace.stat().st_mode & 0o777 == 0o700
    assert ".playhead" not in playhead("status", "--short", command=("git",)).stdout
    environment = playhead.show()["environment"]
    assert environment["git_commit"] == commit
    assert len(environment["git_changes"]) == 16
    assert "httpx" in environment["packages"]
    assert Path(environment["interpreter"]).parent == Path(playhead.env["PATH"].split(":")[0])
