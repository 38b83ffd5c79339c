import subprocess
import sys
from pathlib import Path

import pytest

from playhead.executor import release_order
from playhead.model.steps import Invocation, new_step


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_result_waits_until_the_thread_with_the_last_one_has_had_a_cpu(monkeypatch):
    monkeypatch.setattr(release_order, "_PATIENCE", 60)
    times = {"started_at": 1, "ended_at": 2}
    first, second = (
        new_step(kind="tool", id=name, name="t", detail=Invocation(), strand=name, **times)
        for name in ("/a", "/b")
    )
    order = release_order.ReleaseOrder([first, second])

    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:

        def ticks():
            return sum(map(int, Path(f"/proc/{busy.pid}/stat").read_text().split()[13:15]))

        try:
            order.processes.add(busy.pid)
            order.release(first)
            before = ticks()
            order.wait_turn(second)
            assert ticks() - before >= 5
        finally:
            busy.kill()


@pytest.mark.parametrize(("extra", "is_alone"), [({}, True), ({"proxied": True}, False)])
def test_a_proxied_call_that_began_later_may_still_have_been_made_at_once(extra, is_alone):
    fields = {"kind": "tool", "name": "t", "detail": Invocation(), "extra": extra}
    first, second = (new_step(id=str(n), started_at=n, ended_at=n + 1, **fields) for n in (1, 3))

    assert release_order.ReleaseOrder([first, second]).is_awaited_by_none(first) == is_alone
