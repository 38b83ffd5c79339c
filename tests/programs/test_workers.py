"""A tool that runs in a worker process does not touch the world twice."""

from harness import calls, says

POOLED = """\
import multiprocessing, pathlib, sys
from chat import loop, touch_world

def pay(amount):
    touch_world(f"paid {amount}")
    return "paid"

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        loop(lambda asked: [pool.apply(pay, (), given) for _, given in asked], ["pay"])
        pool.apply(pathlib.Path("report.txt").write_text, ("over",))
"""


def test_the_guard_reaches_a_worker_that_was_there_before_the_call(playhead, provider):
    playhead.write("agent.py", POOLED)
    provider.script(calls("pay", amount=5), says("Done."))
    playhead.record("agent.py", "fork")

    assert "while it may be serving pay" in playhead.replay(exit=4).stderr
    assert playhead.lines() == ["paid 5"]


def test_a_function_that_the_settings_name_is_skipped_in_a_spawned_worker(playhead, provider):
    playhead.write("agent.py", POOLED)
    playhead.write("playhead.toml", '[tools]\n"agent:pay" = "write"\n')
    provider.script(calls("pay", amount=5), says("Done."))
    playhead.record("agent.py", "spawn")

    (playhead.directory / "report.txt").unlink()
    assert playhead.replay().stdout == "Done.\n"
    assert playhead.lines() == ["paid 5"]
    assert playhead.lines("report.txt") == ["over"]  # With no call open, a worker may write.
