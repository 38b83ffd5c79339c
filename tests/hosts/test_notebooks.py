import json

import pytest

from harness.envs import ROOT

pytestmark = pytest.mark.quick_cases(0)
CELLS = [
    "import asyncio, uuid\nfrom assistant import Assistant\n"
    'SYSTEM = "Be brief."\nticket = uuid.uuid4()',
    "!echo ran {SYSTEM} >> shell.txt\n%matplotlib --list\nagent = Assistant(SYSTEM)",
    '%%time\nprint(agent.ask("A refund, please."))',
    "import IPython.display as d\nd.display(d.Markdown(open('shell.txt').read()))\nprint(ticket)\n"
    'await asyncio.to_thread(agent.ask, "Thanks.")',
]


def save(app, cells):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    kernel = {"name": "python3", "language": "python", "display_name": "Python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    notebook["cells"] = [{**blank, "id": f"c{n}", "source": text} for n, text in enumerate(cells)]
    app.write("desk.ipynb", json.dumps(notebook))


def recorded(app):
    return [app.show(run.id) for run in reversed(app.runs())]


@pytest.mark.parametrize(
    "command",
    ["jupyter nbconvert --to notebook --execute desk.ipynb", "papermill desk.ipynb out.ipynb"],
    ids=["nbconvert", "papermill"],
)
def test_a_cell_replays_after_those_before_it_and_sees_edits(hosted, provider, command):
    app = hosted()
    save(app, CELLS)
    app("run", "--", *command.split())
    refund, thanks = recorded(app)
    assert (refund.name, thanks.name) == ("desk.ipynb [3]", "desk.ipynb [4]")
    assert refund.session == thanks.session
    assert (
        thanks.result == "ran Be brief.\n\n'<Be brief. / A refund, please. / refunded / Thanks.>'"
    )

    provider.received.clear()
    for run in (refund, thanks):
        replayed = app.replay(run=run.id)
        assert "faithful" in replayed.stderr
    assert replayed.stdout.count("refunded") == 1  # The earlier cells print nothing.
    assert (provider.received, app.lines()) == ([], ["refund A-17"])
    assert app.lines("shell.txt") == ["ran Be brief."]

    app.change("desk.ipynb", "Thanks.", "Bye.")
    assert "has been edited in desk.ipynb" in app.replay(run=thanks.id, exit=3).stderr
    app.change("desk.ipynb", "Assistant(SYSTEM)", "Assistant('Be kind.')")
    fork = app.fork(run=thanks.id).json
    assert fork["result"].endswith("'<Be kind. / A refund, please. / refunded / Bye.>'")
    assert len(provider.model_calls) == 1


def test_one_line_records_a_notebook_and_an_export_lacks_the_earlier_cells(hosted, tmp_path):
    app = hosted()
    app.env["PYTHONPATH"] = str(ROOT / "src")
    again = 'agent.ask("Again.")'
    save(
        app,
        [CELLS[0], "%load_ext playhead\nagent = Assistant(SYSTEM)\nagent.ask('Hi.')", again, again],
    )
    app("nbconvert", "--to", "notebook", "--execute", "desk.ipynb", command=("jupyter",))
    first, _, last = recorded(app)
    assert last.result == "'<Be brief. / Hi. / Again. / Again.>'"
    for run in (first, last):
        assert "faithful" in app.replay(run=run.id).stderr

    app("keep", last.id, "--name", "again")
    app("test", keys=False)

    app("export", last.id, "-o", tmp_path / "cell.playhead")
    other = app.elsewhere(tmp_path / "other")
    other("import", tmp_path / "cell.playhead")
    save(other, CELLS)
    assert "is not in this workspace" in other.replay("desk.ipynb", exit=2).stderr


def test_a_terminals_lines_are_cells(hosted):
    app = hosted()
    typed = "from assistant import Assistant\nagent = Assistant()\n"
    typed += "agent.ask('Hi.')\n1 / 0\nagent.ask('So?')\n"
    app("run", "--", "ipython", "--simple-prompt", stdin=typed)
    _, last = recorded(app)
    assert (last.name, last.result) == ("ipython [5]", "'<Help. / Hi. / So?>'")
    assert "faithful" in app.replay(run=last.id).stderr
