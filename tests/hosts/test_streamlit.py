import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from harness.cli import wait_until
from harness.servers import serving

pytestmark = pytest.mark.quick_cases(0)
SECRET = "provider-8f3a1c9e77d04b52"


def browse(app, script, *actions):
    (app.directory / ".streamlit").mkdir()
    app.write(
        ".streamlit/secrets.toml", f'door = "open-sesame-42"\n[provider]\napi_key = "{SECRET}"'
    )
    command = f"streamlit run {script} --server.port {{port}} --server.enableXsrfProtection false"
    with serving(app, command) as client:
        app("browser.py", client.base_url.port, json.dumps(actions), command=("python",))
        stored = app.stored_bytes()
        assert SECRET.encode() not in stored and b"open-sesame" not in stored
        wait_until(lambda: not app.runs(status="running"))
    return [app.show(run.id) for run in reversed(app.runs())]


def test_a_chat_turn_replays_forks_and_is_kept_with_the_turns_before_it(hosted, provider, tmp_path):
    app = hosted("chat_page.py", "browser.py")
    motto, first, other, last = browse(
        app,
        "chat_page.py",
        ["ann", "chat", "chat_input", "A refund, please."],
        ["bob", "chat", "chat_input", "Hello."],
        ["ann", "chat", "chat_input", "Thanks."],
    )
    assert motto.session == first.session == last.session != other.session
    assert (last.name, last.status) == ("chat_page.py", "ok")
    assert (
        "user: Thanks.\nassistant: <Be brief. / A refund, please. / refunded / Thanks.>"
        in last.result
    )
    assert "1 refunds" in last.result
    assert "chat_input: Thanks." in app("show", last.id).stdout

    provider.received.clear()
    for run in (first, other, last):  # `other` read a value that another session had cached.
        assert "faithful" in app.replay(run=run.id).stderr
    assert (provider.received, app.world()) == ([], ["refund A-17"])

    fork = app.fork("--at", "tool:refund", "--result", '"denied"', run=first.id).json
    assert "A refund, please. / denied>" in fork["result"]

    edit = ("--at", "tool:refund", "--result", '"denied"', "--say", "Why?")
    talked = app.fork(*edit, run=f"session:{first.session}").json
    assert "<Be brief. / A refund, please. / denied / Why?>" in talked["result"]

    app("keep", last.id, "--name", "thanks", "--check", '"refunded" in result')
    clone = app.elsewhere(tmp_path / "clone")
    ignored = shutil.ignore_patterns(".playhead", ".streamlit")
    shutil.copytree(app.directory, clone.directory, ignore=ignored, dirs_exist_ok=True)
    assert "1 passed" in (tested := clone("test", keys=False)).stdout + tested.stderr

    app.change("chat_page.py", "Be brief.", "Be kind.")
    assert "Be kind." in app.replay(run=last.id, exit=3).stderr
    provider.received.clear()
    assert (
        "<Be kind. / A refund, please. / refunded / Thanks.>"
        in app.fork(run=last.id).json["result"]
    )
    assert len(provider.model_calls) == 1


def test_pages_forms_uploads_callbacks_fragments_and_interrupted_reruns_replay(hosted, provider):
    app = hosted("desk_pages.py", "browser.py")
    summary, later, rhyme = browse(
        app,
        "desk_pages.py",
        ["ann", "type", "Passphrase", "open-sesame-42"],
        ["ann", "page", "desk"],
        ["ann", "fill", "Tone", "Dry:"],
        ["ann", "upload", "Notes", "It rained."],
        ["ann", "click", "Summarise"],
        ["ann", "click", "Count", "tick 3"],
        ["ann", "click", "Later"],
        ["ann", "click", "Rhyme"],
    )
    assert summary.name == "desk_pages.py/desk"
    assert "<Help. / Dry: It rained.>" in summary.result
    assert "reply\n<Help. / Now.>" in later.result
    assert rhyme.result.startswith("[button] Rhyme\n<Help. / Rhyme ")

    provider.received.clear()
    for run in (summary, later, rhyme):
        assert "faithful" in app.replay(run=run.id).stderr
    assert provider.received == []

    app.change("desk_pages.py", "st.session_state.is_in = True", "1 / 0")
    refused = app.replay(run=summary.id, exit=2).stderr
    assert "an earlier rerun fails now" in refused and "ZeroDivisionError" in refused

    assert len(app.show(f"session:{summary.session}").steps) == 6  # Three turns, of one step each.
    unlisted = "SELECT count(*) FROM runs WHERE status IS NULL AND session IS NOT NULL"
    with closing(sqlite3.connect(next(app.workspace.glob("*.db")))) as archive:
        assert archive.execute(unlisted).fetchone() > (0,)
        app("gc", "--session", summary.session)
        assert archive.execute(unlisted).fetchone() == (0,)


def test_a_rerun_that_stops_itself_was_not_interrupted(hosted):
    app = hosted("browser.py")
    page = "import streamlit as st, assistant\nif text := st.chat_input():\n"
    app.write("page.py", f"{page}    st.write(assistant.Assistant().ask(text))\nst.stop()\n1 / 0")
    (run,) = browse(app, "page.py", ["ann", "chat", "chat_input", "Hi."])

    assert run.status == "ok"
    assert "faithful" in app.replay().stderr


def test_each_rerun_has_its_tool_as_a_step_while_sessions_overlap(hosted):
    app = hosted("plain_page.py", "browser.py")
    said = [("ann", "A refund."), ("ann", "Another refund."), ("bob", "His refund.")]
    said += [("ann", "Her refund, together."), ("bob", "His refund, together.")]
    runs = browse(app, "plain_page.py", *([who, "chat", "chat_input", text] for who, text in said))

    assert [[(s.kind, s.controlled) for s in run.steps][1:2] for run in runs] == [
        [("tool", True)]
    ] * 5
    app.write(".streamlit/secrets.toml", "is_alone = true")
    replays = [app.replay(run=run.id).stderr for run in runs[-2:]]
    assert all("faithful" in each for each in replays) and len(app.world()) == 5


def test_a_case_never_expects_what_todays_database_gives_in_place_of_the_runs_result(hosted):
    app = hosted("counting_page.py", "browser.py")
    turns = (["ann", "chat", "chat_input", text] for text in ("One.", "Two."))
    *_, last = browse(app, "counting_page.py", *turns)
    assert "rows 2" in last.result

    kept = app("keep", last.id, "--name", "rows", exit=None)

    case = app.lines("tests/cases/rows.playhead.json")
    assert "rows 4" not in "".join(case)
    assert "it passes" not in kept.stderr
    assert "rows 2" in kept.stderr
