"""The command behaves as terminals, pipes and shells expect."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from manual.pages import ROOT, blocks
from recordings import call, leave_journal, recording, refund

from harness.cli import COMMAND
from harness.terminal import Terminal
from playhead.workspace.location import Workspace

COLOUR = re.compile(rb"\x1b\[(?:\d+;)*(?:[349]\d|10\d)[;m]")
# Each completes `playhead export --form` as the shell would at a tab.
AT_A_TAB = {
    "bash": "{}COMP_WORDS=(playhead export --form); COMP_CWORD=2\n"
    '_playhead_completion playhead; echo "${{COMPREPLY[@]}}"',
    "zsh": "autoload -Uz compinit; compinit -uD\n{}words=(playhead export --form); CURRENT=3\n"
    "_describe() {{ print -l -- ${{${{(P)3}}%%:*}} }}; $_comps[playhead]",
    "fish": "{}complete --do-complete 'playhead export --form'",
}


@pytest.fixture
def stored(playhead):
    leave_journal(Workspace(str(playhead.workspace)), refund())
    playhead.env["TERM"] = "xterm-256color"
    return playhead


def on_a_terminal(playhead, *args, **options):
    terminal = Terminal(playhead, *args, **options)
    try:
        terminal.finish()
        return terminal._data
    finally:
        terminal.close()


def test_a_terminal_gets_colour_unless_no_color_is_set(stored):
    coloured = on_a_terminal(stored, "show")
    stored.env["NO_COLOR"] = "1"
    plain = on_a_terminal(stored, "show")

    assert COLOUR.search(coloured)
    assert b"lookup_order" in plain
    assert not COLOUR.search(plain)


def test_a_pipe_gets_no_escapes_and_may_close_early(stored):
    steps = [call("read_page", {"page": n}, "text " * 30) for n in range(1500)]
    leave_journal(Workspace(str(stored.workspace)), recording("long", *steps))

    for flags in ([], ["--json"]):
        with stored.start("show", "long", *flags) as process:
            head = process.stdout.read(2000)
            process.stdout.close()
            complaints = process.stderr.read()

        assert "long" in head
        assert "\x1b" not in head
        assert (process.returncode, complaints) == (141, "")


def test_long_work_shows_its_progress_and_then_clears_it(stored):
    stored.write("slow.py", "import time\ndef check(run):\n    time.sleep(1.5)\n    return False\n")

    shown = on_a_terminal(stored, "list", "--failing", "slow.py:check").decode()

    assert re.search(r"Checking runs… \d+s[^…]*\x1b\[2K[^…]*7f3a9c01b2d4", shown)


def test_a_meter_leaves_data_on_stdout_and_prints_remarks_whole(stored):
    code = """if True:
        import sys, time
        from playhead.cli.progress import Meter, remark
        sys.stdout = open("data", "w")
        with Meter("Pushed", 2) as meter:
            meter.run_done()
            assert "rich.console" not in sys.modules
            terminal = sys.stderr
            while sys.stderr is terminal:
                time.sleep(0.05)
            print("data")
            remark("[red] " + "word " * 40)
    """

    shown = on_a_terminal(stored, "-c", code, command=(sys.executable,)).decode()

    assert "Pushed 1 of 2 runs…" in shown
    assert "playhead: [red] " + "word " * 39 in shown
    assert (stored.directory / "data").read_text() == "data\n"


@pytest.mark.parametrize("shell", AT_A_TAB)
def test_completion_works_as_the_reference_says(shell, tmp_path):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    (line,) = blocks(ROOT / "docs/reference.md", shell)
    env = {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.defpath}", "HOME": tmp_path}

    done = subprocess.run(
        [program, "-c", AT_A_TAB[shell].format(line)], env=env, capture_output=True, text=True
    )

    assert done.stdout.split()[:1] == ["--format"], done.stderr


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        (["list", "--text", "missing"], ["playhead.dialects", "playhead.inspector.view"]),
        (["list", "--json"], ["playhead.dialects", "rich"]),
        (["show"], ["playhead.executor"]),
    ],
)
def test_reading_loads_only_what_it_needs(stored, words, unneeded):
    stored.runs()  # Taking a run in needs more.

    done = stored(*words, command=(sys.executable, "-X", "importtime", "-m", "playhead"))

    loaded = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert "7f3a9c01b2d4" in done.stdout
    assert "sqlite3" in loaded
    assert loaded.isdisjoint([*unneeded, "rich.console", "genai_prices", "httpx", "sqlalchemy"])


def test_recording_loads_only_what_it_needs_in_both_processes(playhead):
    playhead.write("agent.py", "")
    playhead.env["PYTHONPROFILEIMPORTTIME"] = "1"

    done = playhead("run", "agent.py")

    loaded = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert {"playhead.recorder.record", "playhead.runtime.runs"} <= loaded
    assert loaded.isdisjoint(["dataclasses", "inspect", "click", "sqlite3", "playhead.dialects"])


def test_taking_in_a_run_needs_no_sqlalchemy_once_the_archive_exists(stored):
    stored.runs()
    stored.write("agent.py", "print('hello')")
    stored("run", "agent.py")

    done = stored("list", command=(sys.executable, "-X", "importtime", "-m", "playhead"))

    assert "agent.py" in done.stdout
    assert "playhead.archive.index" in done.stderr
    assert "sqlalchemy" not in done.stderr


def test_ending_the_demo_ends_the_command_that_it_runs(playhead):
    script = (
        "from playhead.cli.commands.demo import _Demo, Workspace\n"
        "_Demo(Workspace.find()).run('ui', '--no-open', '--port', '0')"
    )
    options = {"stderr": subprocess.STDOUT, "start_new_session": True}
    with playhead.start("-c", script, command=(sys.executable,), **options) as demo:
        try:
            assert any("http://127.0.0.1" in line for line in demo.stdout)
            demo.terminate()

            assert demo.wait(60) == 128 + signal.SIGTERM
            with pytest.raises(ProcessLookupError):
                os.killpg(demo.pid, 0)
        except BaseException:
            os.killpg(demo.pid, signal.SIGKILL)
            raise
