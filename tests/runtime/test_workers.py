"""A tool that runs in a worker process does not touch the world twice."""

from harness import calls, says

POOLED = """\
import multiprocessing, pathlib, sys
from chat import loop, reach_out, touch_world

def pay(amount):
    touch_world(f"paid {amount}")
    reach_out()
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

    assert "tried to connect to 127.0.0.1" in playhead.replay(exit=4).stderr
    assert (playhead.world(), len(provider.hits("/outside"))) == (["paid 5"], 1)


def test_a_function_that_the_settings_name_is_skipped_in_a_spawned_worker(playhead, provider):
    playhead.write("agent.py", POOLED)
    playhead.write("playhead.toml", '[tools]\n"agent:pay" = "write"\n')
    provider.script(calls("pay", amount=5), says("Done."))
    playhead.record("agent.py", "spawn")

    (playhead.directory / "report.txt").unlink()
    assert playhead.replay().stdout == "Done.\n"
    assert playhead.lines() == ["paid 5"]
    assert playhead.lines("report.txt") == []


LATE = """\
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from chat import loop, reach_out, touch_world

def pay(amount):
    touch_world(f"paid {amount}")
    return "paid"

def mail(to):
    touch_world(f"mailed {to}")
    reach_out()
    return "sent"

with ProcessPoolExecutor(1, get_context("fork")) as pool:
    loop(lambda asked: [pool.submit(globals()[name], **given).result() for name, given in asked])
"""


def test_a_pool_may_fork_its_worker_at_the_first_call_and_that_is_guarded(playhead, provider):
    playhead.write("agent.py", LATE)
    playhead.write("playhead.toml", '[tools]\n"agent:pay" = "write"\n')
    provider.script(calls("pay", amount=5), calls("mail", to="ann"), says("Done."))
    playhead.record("agent.py")

    assert "tried to connect to 127.0.0.1" in playhead.replay(exit=4).stderr
    assert playhead.ran() == ["paid 5", "mailed ann", "mailed ann"]
    assert (playhead.world(), len(provider.hits("/outside"))) == (["paid 5", "mailed ann"], 1)


SERVED = """\
import multiprocessing
from chat import ask, in_turn, loop, touch_world

def in_worker(function, *args):
    worker = multiprocessing.get_context("forkserver").Process(target=function, args=args)
    worker.start()
    worker.join()

def pay(amount):
    in_worker(touch_world, f"paid {amount}")

if __name__ == "__main__":
    loop(in_turn(pay), ["pay"])
    in_worker(ask, "Sum it up.")
"""


def test_each_worker_of_a_fork_server_has_a_place_of_its_own(playhead, provider):
    playhead.write("agent.py", SERVED)
    provider.script(calls("pay", amount=5), says("Done."), says("Paid."))
    playhead.record("agent.py")

    assert [step.kind for step in playhead.show().steps] == ["model", "tool", "model", "model"]
    assert playhead.replay().stdout == "Done.\n"
    assert (playhead.ran(), len(provider.received)) == (["paid 5"], 3)
