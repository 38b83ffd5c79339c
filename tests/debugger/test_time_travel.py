"""Going back, and stepping through a recording."""

import pytest

from harness import calls
from harness.desk import ALL_DONE, results


def test_going_back_calls_nothing_and_no_tool_ever_runs_twice(playhead, provider, debug):
    session = debug("--break", "tool:notify", "desk.py")
    assert "after step 4  tool refund  [recorded]" in session.type("back")
    assert "after step 6" in session.type("goto tool:notify")
    assert "after step 2" in session.type("goto 2")
    assert "before step 1" in session.type("back")
    assert "start of the run" in session.type("back")
    assert len(provider.model_calls) == 3

    # This run never has the refund, and the session still knows of it after the next rewind.
    assert "tool lookup  [recorded]" in session.type("s")
    session.type("back")
    assert "All done." in session.finish("c")
    assert (playhead.lines(), len(provider.model_calls)) == (ALL_DONE, 8)
    playhead.replay()


def test_changes_are_kept_and_the_abandoned_future_stays(playhead, provider, debug):
    session = debug("--step", "desk.py")
    session.type('m {"price": 20}')
    assert "amount=20" in session.type("s")
    session.type("p Be terse.")
    assert "[edited]" in session.type("back")
    session.type('m {"price": 150}')
    assert "refund(amount=150) is a new call that may write" in session.type("c")
    assert playhead.lines() == ["lookup A", "refund 20"]
    assert "notify() is a new call" in session.type("c")
    session.finish("c")

    assert playhead.lines() == ["lookup A", "refund 20", "refund 150", "notify"]
    assert provider.model_calls[2].prompt.system == "Be terse."
    now, abandoned = playhead.runs()
    assert (now["parent"], abandoned["status"]) == (
        {"run": abandoned["id"], "step": 2},
        "interrupted",
    )
    assert playhead.outline(abandoned["id"])[-1] == "tool:refund"
    playhead.replay(run=now["id"])
    playhead.fork("--at", "model#4", run=now["id"])
    assert provider.model_calls[-1].prompt.system == "Be terse."


def test_a_checkpoint_is_restored_as_it_was(playhead, provider, debug):
    session = debug("--step", "desk.py")
    session.type("checkpoint clean")
    session.type('m {"price": 20}')
    session.type("p Be terse.")
    session.type("s")
    assert "There are: clean." in session.type("restore dirty")
    assert '"price": 150' in session.type("restore clean")
    for call in ("refund(amount=150)", "notify()"):
        assert f"{call} is a new call" in session.type("c")
    session.finish("c")
    assert provider.model_calls[-1].prompt.system == "You are a support agent."
    assert playhead.show()["edits"] == []


def test_one_can_stop_at_an_error_mend_the_tool_and_go_on(playhead, provider, debug):
    playhead.change("desk.py", 'touch_world("notify")', "1 / 0")
    session = debug("--break", "error", "desk.py")
    assert "ZeroDivisionError" in session.first
    playhead.change("desk.py", "1 / 0", 'touch_world("notify"')
    assert "desk.py:" in session.type("reload", until="[y/N] ")
    session.type("n")
    playhead.change("desk.py", 'touch_world("notify"', 'touch_world("notify")')
    assert "notify may have written already" in session.type("reload")
    assert "result    sent" in session.type("s")
    assert len(provider.model_calls) == 3
    assert "[recorded]" in session.type("reload")

    playhead.change("desk.py", "Where is A?", "Where is B?")
    assert "leaves the recording here" in session.type("reload")
    assert len(provider.model_calls) == 3
    assert "All done." in session.finish("c")
    assert playhead.lines() == ALL_DONE


def test_an_error_can_be_replaced_by_a_result(playhead, provider, debug):
    playhead.change("desk.py", 'touch_world("notify")', "1 / 0")
    session = debug("--break", "error", "desk.py")
    session.type("m fine")
    assert "Traceback" not in session.finish("c")
    assert results(provider.model_calls[-1])[-1] == "fine"


def test_a_tool_that_is_only_observed_can_be_changed_and_rewound(playhead, provider, debug):
    playhead.write("inline.py", _INLINE)
    playhead.write("playhead.toml", "")
    session = debug("--step", "inline.py")
    assert "[observed]" in session.first
    session.type("m delivered")
    assert "It was delivered." in session.finish("c")

    session = debug("--step", "inline.py")
    assert "before step 1" in session.type("back")
    assert "tool lookup  [observed]" in session.type("goto 2")
    session.finish("q")
    assert (playhead.ran(), playhead.world()) == (["looked"] * 3, ["looked"] * 2)


_INLINE = """\
from chat import loop, touch_world

loop(lambda asked: [touch_world("looked") or "lost" for _ in asked], ["lookup"])
"""


@pytest.fixture
def recorded(playhead, provider, terminal):
    playhead.record("desk.py")
    provider.received.clear()


def test_a_recording_is_stepped_through_with_no_live_call(playhead, provider, recorded, debug):
    session = debug("--from", "last", "--at", "tool:refund")
    assert "after step 4  tool refund  [recorded]" in session.first
    assert "tool notify" in session.type("s")
    assert "tool refund" in session.type("back")
    assert "All done." in session.finish("c")
    assert (provider.received, playhead.lines()) == ([], ALL_DONE)


def test_a_recording_goes_live_once_it_is_changed(playhead, provider, recorded, debug):
    session = debug("--from", "last", "--at", "2")
    session.type('m {"price": 20}')
    assert "is a new call that may write" in session.type("c")
    assert playhead.lines() == ALL_DONE
    session.finish("c")
    assert (playhead.lines(), len(provider.model_calls)) == ([*ALL_DONE, "refund 20"], 3)
    playhead.replay()


def test_with_nobody_to_ask_a_recording_is_never_left(playhead, provider, recorded):
    playhead.change("desk.py", "Where is A?", "Where is B?")
    assert "diverged" in playhead("debug", "--from", "last", "--at", "4", exit=3).stderr
    assert provider.received == []


def test_a_reworded_write_of_unknown_class_is_asked_about(playhead, provider, debug):
    playhead.write("playhead.toml", "")
    provider.script(calls("lookup", order="A"), *(calls("refund", amount=n) for n in ("5", "five")))
    session = debug("--break", "tool:refund", "desk.py")
    session.type("back")
    assert 'refund(amount="five") is a new call that may write' in session.type("c")
    session.finish("q")
    assert playhead.lines() == ["lookup A", "refund 5"]


@pytest.mark.parametrize("change", ["m late", "r amount=20"])
def test_a_call_in_the_sandbox_is_not_made_by_changing_it(playhead, recorded, debug, change):
    root = playhead.show()["id"]
    playhead.write("playhead.toml", "")
    session = debug("--from", root, "--at", "2", "--allow", "sandbox")
    session.type('m {"price": 20}')
    assert "refunded" in session.type("s")
    session.type(change)
    session.finish("q")
    assert playhead.world() == ALL_DONE

    playhead.fork("--at", "2", "--result", '{"price": 20}', "--allow", "refund", run=root)
    assert playhead.world() == [*ALL_DONE, "refund 20"]


def test_a_session_knows_the_writes_of_earlier_forks(playhead, provider, recorded, debug):
    root = playhead.show()["id"]
    playhead.fork("--at", "2", "--result", '{"price": 20}', "--allow", "refund")
    session = debug("--from", root, "--at", "2", "--allow", "refund")
    session.type('m {"price": 20}')
    assert "All done." in session.finish("c")
    assert playhead.lines() == [*ALL_DONE, "refund 20"]
