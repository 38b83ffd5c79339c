"""The harness's two checks, that no body ran and that the world is unchanged, can each fail."""

import pytest

from harness import calls, says

AGENT = """\
from chat import in_turn, loop, touch_world
def pay(): touch_world("paid")
loop(in_turn(pay))
"""


def test_the_witness_hears_a_body_in_the_sandbox_and_the_ledger_shows_one_outside(
    playhead, provider
):
    playhead.write("agent.py", AGENT)
    provider.script(calls("pay"), then=says("Done."))
    playhead.record("agent.py")
    run = playhead.show()["id"]

    playhead.fork("--at", "tool:pay", "--args", "{}", "--allow", "pay")
    assert playhead.lines() == ["paid"] * 2

    playhead.fork("--at", "tool:pay", "--args", "{}", "--allow", "sandbox", run=run)
    assert (playhead.ran(), playhead.world()) == (["paid"] * 3, ["paid"] * 2)
    with pytest.raises(AssertionError, match="ran, and the world has"):
        playhead.lines()
