import os
import signal

import pytest

from harness import says
from harness.cli import wait_until

pytestmark = pytest.mark.quick_cases(0)


def work(app, pool, *sender):
    command = f"celery -q -A tasks worker -c 2 -P {pool} --without-mingle --without-gossip"
    worker = app.start("run", "--", *command.split(), start_new_session=True, stderr=None)
    try:
        app(*sender, command=("python",))
        wait_until(lambda: app.lines("notices.txt") and not app.runs(status="running"))
    finally:
        os.killpg(worker.pid, signal.SIGKILL)
        worker.communicate()


def test_the_results_that_a_task_waits_for_are_answered(hosted):
    app = hosted("tasks.py")
    work(app, "threads", "-c", "import tasks; tasks.gather.delay()")

    sent = ["tool:tasks.add"] * 2
    assert app.outline() == [*sent, "tool:GroupResult.get", "model", "tool:tasks.notify"]
    assert "faithful" in app.replay().stderr
    assert app.lines("notices.txt") == ["<Help. / [1, 2]>"]


def test_a_fork_never_gets_the_result_of_a_task_with_other_arguments(hosted):
    app = hosted("tasks.py")
    work(app, "threads", "-c", "import tasks; tasks.measure.delay()")
    (run,) = app.runs()

    assert "faithful" in app.replay().stderr
    assert app.fork("--at", "model#1", run=run.id).json["status"] == "ok"
    other = app("fork", run.id, "--at", "model#1", "--reply", "Another.", exit=2)
    assert "waits for a result that was not recorded" in other.stderr


@pytest.mark.parametrize("pool", ["prefork", "threads", "solo"])
def test_each_task_that_calls_a_model_is_a_run_that_sends_nothing_again(hosted, provider, pool):
    app = hosted("tasks.py")
    work(app, pool, "tasks.py", "a refund")
    tried, retried, review = runs = [app.show(run.id) for run in reversed(app.runs())]
    assert [(run.name, run.status) for run in runs] == [
        ("tasks.answer", "error"),
        ("tasks.answer", "ok"),
        ("tasks.review", "ok"),
    ]
    assert tried.session == retried.session == review.session
    assert ("Set up" in retried.result["reply"]) == (pool != "threads")
    assert app.outline(retried.id)[-2:] == ["tool:tasks.notify", "tool:tasks.review"]

    provider.received.clear()
    files = sorted(app.directory.glob("[qr]*/*"))
    for run in runs if pool == "prefork" else [retried]:
        assert "faithful" in app.replay(run=run.id).stderr
    assert provider.received == []
    fork = app.fork("--at", "tool:refund", "--result", '"denied"', run=retried.id)
    assert fork.json["result"]["reply"].endswith("#1 / denied>")
    assert "the task tasks.notify was not sent" in fork.stderr
    assert sorted(app.directory.glob("[qr]*/*")) == files
    assert (len(app.lines("notices.txt")), len(app.lines())) == (1, 2)
    if pool == "solo":
        provider.script(then=says("No."))
        blamed = app(
            "blame", retried.id, "--check", "not called('refund')", "--budget", 14, exit=None
        )
        assert "Step 1 (model#1) decides it" in blamed.stdout
