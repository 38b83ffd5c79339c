import pytest

from harness import calls, says
from harness.frameworks import above, only_for, project, steps_of, tools_in

pytestmark = only_for("smolagents")
PROGRAM = "smolagents_features.py"


@pytest.fixture
def playhead(tmp_path, provider):
    return project(tmp_path, provider, "agents", PROGRAM)


def code(text):
    return says(f"<code>\n{text}\n</code>")


def test_a_code_agents_tools_are_steps_and_its_variables_survive(playhead, provider):
    def rest():
        return (
            code(
                "stock = researcher(task='Any kettles?')\nrefund(order_id='A-17')\n"
                "final_answer(f'{order} {size} {stock[-6:]}')"
            ),
            calls("check_stock", item="kettle"),
            calls("final_answer", answer="Three."),
        )

    provider.script(code("size = photograph('box').size\norder = lookup_order('A-17')"), *rest())
    recorded = playhead("run", PROGRAM)
    run, bodies = playhead.show(), playhead.lines()
    assert recorded.stdout == "<<A-17 is lost>> (3, 2) Three.\n"
    (stock,) = steps_of(run, "tool", "check_stock")
    assert above(run, stock) == ["CodeAgent", "python_interpreter", "researcher", "researcher"]
    assert playhead.show(step="tool:lookup_order")["input"] == {"order_id": "A-17"}
    assert playhead.replay().stdout == recorded.stdout

    provider.script(*rest())
    fork = playhead.fork("--at", "tool:lookup_order", "--result", "Delivered").json
    assert fork["stdout"] == "Delivered (3, 2) Three.\n"
    assert tools_in(fork)[-2:] == ["check_stock recorded", "refund recorded"]
    assert playhead.lines() == bodies


def test_code_that_a_model_wrote_does_not_write_twice(playhead, provider):
    provider.script(code("import pathlib\nfinal_answer(pathlib.Path('report').write_text('hi'))"))
    playhead("run", PROGRAM)
    (playhead.directory / "report").unlink()

    assert playhead.replay().stdout == "2\n"
    assert not (playhead.directory / "report").exists()
