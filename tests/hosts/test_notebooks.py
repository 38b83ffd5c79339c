import json
import shutil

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

    app.change("desk.ipynb", '"cells"', '<<<<<<< "cells"')
    assert "cannot be read as a notebook" in app.replay(run=thanks.id, exit=2).stderr


def test_one_line_records_a_notebook_and_an_export_carries_the_earlier_cells(hosted, tmp_path):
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
    for name in ("assistant.py", "desk.ipynb"):
        shutil.copy(app.directory / name, other.directory)
    assert len(other.runs()) == 1
    assert "faithful" in other.replay("desk.ipynb").stderr


def test_a_terminals_lines_are_cells(hosted):
    app = hosted()
    typed = "from assistant import Assistant\nagent = Assistant()\n"
    typed += "agent.ask('Hi.')\n1 / 0\nagent.ask('So?')\n"
    app("run", "--", "ipython", "--simple-prompt", stdin=typed)
    _, last = recorded(app)
    assert (last.name, last.result) == ("ipython [5]", "'<Help. / Hi. / So?>'")
    assert "faithful" in app.replay(run=last.id).stderr


def test_an_imported_cell_runs_only_from_the_users_own_notebook(hosted, tmp_path):
    app = hosted()
    save(app, ["import assistant\nassistant.Assistant().ask('Hi.')"])
    app("run", "--", "papermill", "desk.ipynb", "out.ipynb")
    app("export", "last", "-o", tmp_path / "cell.playhead")
    other = app.elsewhere(tmp_path / "other")
    other("import", tmp_path / "cell.playhead")
    shutil.copy(app.directory / "assistant.py", other.directory)

    save(other, [])
    assert "only code from your notebook is run" in other.replay("desk.ipynb", exit=2).stderr
    shutil.copy(app.directory / "desk.ipynb", other.directory)
    assert "faithful" in other.replay("desk.ipynb").stderr


def test_an_earlier_tools_change_to_memory_is_not_lost_in_silence(hosted, provider):
    app = hosted()
    tool = (
        "def refund(order):\n    done.append(requests.post(os.environ['PROVIDER'] + '/pay').text)"
    )
    setup = f"import os, requests, assistant\ndone = []\n{tool}\n    return 'paid'"
    ask = "assistant.Assistant(tool=refund).ask"
    save(app, [setup, f"{ask}('A refund.')", f"{ask}(done[0])"])
    app("run", "--", "papermill", "desk.ipynb", "out.ipynb")

    assert "faithful" in app.replay().stderr
    app.env["PLAYHEAD_SANDBOX"] = "in-process"  # There, no tool runs again by inference.
    assert 'refund = "local"' in app.replay(exit=2).stderr
    app.write("playhead.toml", '[tools]\nrefund = "local"\n')
    assert "faithful" in app.replay().stderr
    assert len(provider.hits("/pay")) == 1
