import shutil

import pytest

from harness.servers import serving

pytestmark = pytest.mark.quick_cases(0)
COMMANDS = {
    "launched": "python blocks_app.py {port}",
    "mounted": "uvicorn blocks_app:app --port {port}",
}


@pytest.mark.parametrize("how", COMMANDS)
def test_each_event_that_calls_a_model_is_a_run_with_its_sessions_state(hosted, provider, how):
    app = hosted("blocks_app.py", "gradio_user.py")
    with serving(app, COMMANDS[how]) as client:
        app("gradio_user.py", client.base_url.port, command=("python",))
        assert b"typed-5b1e" not in app.stored_bytes()
    refund, thanks, _, summary, crash, count = runs = [app.show(r.id) for r in reversed(app.runs())]
    assert [run.name for run in runs] == ["respond"] * 2 + ["summarise"] * 2 + ["crash", "count"]
    assert {run.session for run in runs} == {refund.session} != {None}
    assert thanks.result == "<After 2. / Thanks.>"
    assert summary.result == {
        "Summary": "<Desk. / It rained. for ops / It snowed. for ops>",
        "Messages": 5,
    }
    assert (crash.status, count.status) == ("error", "interrupted")

    shutil.rmtree(app.env["GRADIO_TEMP_DIR"])
    provider.received.clear()
    assert "faithful" in app.replay(run=summary.id).stderr
    assert (provider.received, app.lines()) == ([], ["refund A-17"])
    if how == "launched":
        for run in (crash, count):  # The generator would never end.
            assert "faithful" in app.replay(run=run.id).stderr
        fork = app.fork("--at", "tool:refund", "--result", '"denied"', run=refund.id).json
        assert fork["result"] == "<After 0. / A refund, please. / denied>"
