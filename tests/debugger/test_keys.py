"""Each command of the line prompt, on a real terminal."""

import sys

import pytest

from harness.desk import ALL_DONE, results
from playhead.archive.store import Archive
from playhead.inspector.view import RunView
from playhead.workspace.location import Workspace


def test_stepping_shows_each_tool_and_the_run_replays(playhead, provider, debug):
    session = debug("--step", "desk.py")
    for shown in ("after step 2", "lookup", 'order="A"', '"status": "lost"', "Where is A?"):
        assert shown in session.first
    assert "iteration 1 · 20 tokens in, 5 out · $" in session.first
    assert len(provider.model_calls) == 1

    inspected = session.type("i")
    for shown in ("You are a support agent.", "Tools (3)", "State", "Context", "of 128k", "Trace"):
        assert shown in inspected
    assert '"status": "lost"' in session.type("i messages")
    assert "effect read" in session.type("i 2")
    assert "no 'wallet' to inspect" in session.type("i wallet")
    assert "checkpoint" in session.type("?")
    assert "no command 'zap'" in session.type("zap")
    assert "tool refund" in session.type("")
    assert "tool notify" in session.type("s")
    assert "All done." in session.finish("s")

    assert playhead.show()["status"] == "ok"
    assert playhead.replay().stdout == "All done.\n"
    assert playhead.lines() == ALL_DONE


def test_breakpoints_watches_and_step_mode(playhead, debug):
    session = debug("--step", "--break", "tool:refund if amount > 500", "desk.py")
    assert "is not a breakpoint" in session.type("b refund")
    assert "not a valid expression" in session.type("b tool:refund if amount >")
    session.type("b before tool:notify")
    session.type("b model if iteration == 2")
    assert "(0 hits)" in session.type("b")
    session.type("d 3")
    assert "no breakpoint '3'" in session.type("d 3")
    assert 'result["price"] * 2 = 300' in session.type('w result["price"] * 2')
    session.type("unwatch 1")
    session.type("w iteration")

    stop = session.type("n")
    assert "before step 6" in stop and "iteration = 3" in stop and "price" not in stop
    assert playhead.lines() == ALL_DONE[:2]
    assert "Step mode is on" in session.type("x")
    assert "after step 6" in session.type("n")
    assert "Step mode is off" in session.type("x")
    assert "amount > 500 was never reached" in session.finish("n")


def test_continue_passes_every_breakpoint(playhead, debug):
    session = debug("--break", "tool", "desk.py")
    assert "step 4" not in session.finish("c")
    assert playhead.lines() == ALL_DONE


def test_a_mistyped_result_is_asked_for_again_and_the_change_replays(playhead, provider, debug):
    session = debug("--break", "tool:lookup", "desk.py")
    assert "not valid JSON" in session.type("m {status: delivered}", until="Enter cancels): ")
    assert "[edited]" in session.type('{"status": "delivered"}')
    assert "It was delivered." in session.finish("c")

    assert results(provider.model_calls[-1]) == ['{"status": "delivered"}']
    assert playhead.outline() == ["model", "tool:lookup edited", "model"]
    assert playhead.show()["edits"] == ["""--at 2 --result '{"status": "delivered"}'"""]
    assert playhead.replay().stdout == "It was delivered.\n"


def test_the_editor_gets_the_result(playhead, provider, debug):
    playhead.write("edit.py", _EDITOR)
    playhead.env["EDITOR"] = f"{sys.executable} edit.py"
    session = debug("--step", "desk.py")
    session.type("m", until="Enter cancels): ")
    session.type("e")
    session.finish("c")
    assert results(provider.model_calls[-1]) == ['{"status": "delivered", "price": 150}']


_EDITOR = """\
import pathlib, sys
file = pathlib.Path(sys.argv[1])
file.write_text(file.read_text().replace("lost", "delivered"))
"""


def test_a_retry_of_a_write_asks_first(playhead, provider, debug):
    session = debug("--step", "desk.py")
    assert 'order="7"' in session.type("r order=7")
    assert "(modified)" in session.type('m {"status": "lost", "price": 150}')
    session.type("s")
    assert "no argument 'amont'" in session.type("r amont=5", until="Enter cancels): ")
    assert "amount is a number" in session.type("amount=five", until="Enter cancels): ")
    assert "declared write" in session.type('{"amount": 5}', until="[y/N] ")
    assert "Nothing was changed" in session.type("n")
    assert playhead.lines() == ["lookup A", "lookup 7", "refund 150"]
    session.type("r amount=5", until="[y/N] ")
    assert '{"refunded": 5}' in session.type("y")
    session.finish("c")

    assert results(provider.model_calls[-1])[1] == '{"refunded": 5}'
    assert playhead.show(step=4)["input"] == {"amount": 5}
    step = RunView.load(Archive.open(Workspace(str(playhead.workspace))), "last").step(4)
    assert [was["value"] for was in step.extra["replaced"]] == [{"refunded": 150}]
    assert 0 < step.duration_ms < (step.ended_at - step.started_at) * 1000  # Less the stop.
    playhead.replay()
    assert playhead.lines() == ["lookup A", "lookup 7", "refund 150", "refund 5", "notify"]


def test_a_call_is_skipped_or_changed_before_it_runs(playhead, provider, debug):
    session = debug("--break", "before tool if name != 'notify'", "desk.py")
    assert 'order="B"' in session.type("r order=B")
    assert "has been made already" in session.type("skip 1")
    assert "amount=150" in session.type("n")
    assert "[stubbed]" in session.type('skip {"refunded": 0}')
    session.finish("n")
    assert playhead.lines() == ["lookup B", "notify"]
    assert results(provider.model_calls[-1])[1] == '{"refunded": 0}'
    playhead.replay()


def test_the_prompt_and_model_hold_from_here_on_and_in_a_fork(playhead, provider, debug):
    session = debug("--step", "desk.py")
    session.type("p Be terse.")
    session.type("model gpt-4o-mini")
    session.finish("c")
    sent = [(call.prompt.system, call.prompt.model) for call in provider.model_calls]
    assert sent == [("You are a support agent.", "gpt-4o"), *[("Be terse.", "gpt-4o-mini")] * 3]

    playhead.replay()
    playhead.fork("--at", "model#4")
    assert provider.model_calls[-1].prompt.system == "Be terse."


def test_a_reply_is_changed_and_a_model_is_asked_again(playhead, provider, debug):
    session = debug("--break", "model if iteration == 2", "desk.py")
    assert "refund" in session.first
    assert "(asked again)" in session.type("r")
    assert len(provider.model_calls) == 3
    assert "[edited]" in session.type("m No refund.")
    assert "No refund." in session.finish("c")
    assert (playhead.lines(), len(provider.model_calls)) == (["lookup A"], 3)
    assert playhead.replay().stdout == "No refund.\n"


def test_pdb_opens_in_the_tools_frame(playhead, debug):
    session = debug("--break", "tool:lookup", "--break", "before tool:refund", "desk.py")
    assert "lookup()" in session.type("pdb", until="(Pdb) ")
    assert "151" in session.type("p record['price'] + 1", until="(Pdb) ")
    session.type("c")
    session.type("n")
    assert "refund()" in session.type("pdb", until="(Pdb) ")
    session.type("!amount = 3", until="(Pdb) ")
    assert '{"refunded": 3}' in session.type("c")
    session.finish("c")
    assert playhead.replay().stdout == "All done.\n"


def test_quitting_keeps_the_run_and_the_held_call_never_runs(playhead, debug):
    debug("--break", "before tool:refund", "desk.py").finish("q")
    run = playhead.show()
    assert (run["status"], run["steps"][-1]["status"]) == ("interrupted", "incomplete")
    assert "faithful" in playhead.replay().stderr
    assert playhead.lines() == ["lookup A"]


def test_without_a_terminal_the_panels_are_printed_and_nothing_waits(playhead, terminal):
    playhead.change("desk.py", "\nmain()", "\nmain()\nraise SystemExit(7)")
    piped = playhead("debug", "--step", "desk.py", exit=7)
    assert (piped.stdout, piped.stderr.count("── after step")) == ("All done.\n", 3)

    shown = terminal("debug", "--no-pause", "--break", "tool:refund", "desk.py").finish(exit=7)
    assert shown.count("── after step") == 1


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ((), "Name a program"),
        (("--break", "tol:x", "desk.py"), "not a breakpoint"),
        (("--at", "2", "desk.py"), "Add --from"),
        (("gone.py",), "no script gone.py"),
    ],
)
def test_misuse_is_refused_before_anything_runs(playhead, terminal, args, said):
    assert said in playhead("debug", *args, exit=2).stderr
    assert not playhead.workspace.exists()
