"""Process steps in the terminal, in exports and in the page."""

import json

import pytest
from playwright.sync_api import expect

from harness import Playhead, Provider, says
from server.driving import served

LINE = r"sed -i s/colour/color/ notes.txt; printf 'ticket ZX-%s \033[2J\n' $((4000+711))"
NOTES = "private-first-line\ncolour\n"


def echo(received):
    return says(received.prompt.messages[-1].text)


@pytest.fixture(scope="module")
def shell(agent_python, tmp_path_factory):
    """Steps 1 to 3 are git, 4 is a grep that finds nothing, and 6 is the model's shell line."""
    provider = Provider()
    project = Playhead(tmp_path_factory.mktemp("shell"), agent_python, provider)
    project.write("notes.txt", NOTES)
    provider.script(says(LINE), says("Done."))
    project.record("process_desk.py")
    project.provider, project.run = provider, project.show()["id"]
    with served(project) as project.server:
        yield project
    provider.stop()


def test_the_terminal_shows_commands_output_and_patches(shell):
    tree = shell("show", shell.run).stdout
    assert "3 calls of git" in tree
    assert "grep -c absent → 0" in tree
    assert "[exit 1]" in tree
    assert "[error]" not in tree
    assert "[~ notes.txt]" in tree

    step = shell("show", shell.run, "process:sh").stdout
    assert f"Command\n  {LINE}\n" in step
    assert "Output\n  ticket ZX-4711" in step
    assert "\x1b" not in step + tree
    assert "   private-first-line\n  -colour\n  +color" in step


def test_analyses_read_a_process_and_take_its_status_for_an_answer(shell):
    assert "came from sh at step 6" in shell("origin", shell.run, "ZX-4711").stdout
    assert shell("why", shell.run, "--json").json["findings"] == []
    assert shell.run in [run["id"] for run in shell.runs(tool="grep")]
    rows = shell("stats", "--by", "tool", "--json").json["rows"]
    assert [(row["calls"], row["errors"]) for row in rows if row["name"] == "grep"] == [(1, 0)]


def test_a_perturbed_process_fails_by_its_status(shell):
    shell.provider.script(then=echo)
    (trial,) = shell.fork("--at", "6", "--perturb", "error", run=shell.run).json["trials"]
    assert shell.show(trial["run"])["output"].startswith("It ended with 1: The service is")
    assert trial["path"] == ["sh"]
    difference = " ".join(shell("diff", shell.run, trial["run"]).stdout.split())
    assert "process sed -i" in difference
    assert "result.exit_code A 0 B 1" in difference


@pytest.mark.parametrize("format", ["bundle", "jsonl", "otlp"])
def test_an_export_has_the_steps_and_no_contents_of_files(shell, playhead, format):
    exported = playhead.directory / "exported"
    shell("export", shell.run, "--format", format, "-o", exported)
    playhead("import", exported)

    for n in (4, 6):
        there, here = playhead.show(shell.run, n), shell.show(shell.run, n)
        fields = ("kind", "name", "status", "input", "output", "files")
        assert [there[name] for name in fields] == [here[name] for name in fields]
    assert "Files\n  ~ notes.txt" in playhead("show", shell.run, "6").stdout
    assert b"private-first-line" not in exported.read_bytes() + playhead.stored_bytes()


def test_the_page_shows_a_process_and_forks_with_its_result(page, shell):
    page.goto(shell.server.at(f"run/{shell.run}"))
    rows, pane = page.get_by_role("treeitem"), page.get_by_role("region", name="Step")
    expect(rows.first).to_contain_text("3 small processes")
    expect(rows.nth(1)).to_contain_text("exit 1")
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("What shall I run?")
    expect(page.locator(".bars .failed")).to_have_count(0)
    rows.filter(has_text="1 file").click()
    expect(pane).to_contain_text("ticket ZX-4711")
    expect(pane).to_contain_text("-colour")

    shell.provider.script(then=echo)
    page.keyboard.press("f")
    result = json.dumps({"exit_code": 3, "stdout": "no ticket"})
    page.get_by_role("textbox", name="Result").fill(result)
    page.get_by_role("button", name="Run the fork").click()
    expect(page.get_by_text("It ended with 3: no ticket")).to_be_visible()


def test_the_page_forks_with_another_command(page, shell):
    shell.provider.script(then=echo)
    page.goto(shell.server.at(f"run/{shell.run}?step=6&draft=fork"))
    page.get_by_role("tab", name="Arguments").click()
    page.get_by_role("textbox", name="Arguments").fill('{"command": "echo other"}')
    page.get_by_role("button", name="Run the fork").click()
    expect(page.get_by_text("It ended with 0: other")).to_be_visible()


def test_the_exported_page_names_a_changed_file_without_its_content(page, shell, tmp_path):
    shell("export", shell.run, "--format", "html", "-o", tmp_path / "run.html")
    page.goto(f"file://{tmp_path}/run.html#/run/{shell.run}?step=6")
    expect(page.get_by_role("region", name="Step")).to_contain_text("notes.txt: modified")


def test_one_answer_lets_every_trial_run_in_the_sandbox(page, shell):
    def turn(received):
        is_first = "What shall" in received.prompt.messages[-1].text
        return says("echo made | tee new.txt") if is_first else echo(received)

    shell.provider.script(then=turn)
    spec = {"kind": "fork", "run": shell.run, "fork": {"at": "5"}, "trials": 2, "ask": True}
    with shell.server.api() as api:
        job = api.post("jobs", json=spec).raise_for_status().json()["id"]
        page.goto(shell.server.at(f"run/{shell.run}?job={job}"))
        expect(page.get_by_role("alertdialog")).to_contain_text("tee new.txt")
        page.get_by_role("button", name="Run in the sandbox").click()
        expect(page.get_by_role("status").filter(has_text="2 of 2")).to_be_visible()
        forks = [trial["run"] for trial in api.get(f"jobs/{job}").json()["trials"]]

    assert [shell.show(fork)["output"] for fork in forks] == ["It ended with 0: made\n"] * 2
    assert not (shell.directory / "new.txt").exists()
    heading = shell("show", forks[0]).stdout
    assert "+ new.txt" in heading
    assert f"playhead files {forks[0][:8]} -o DIR" in heading
    page.goto(shell.server.at(f"run/{forks[0]}"))
    expect(page.get_by_text("Wrote 1 file: new.txt")).to_be_visible()
    page.get_by_role("button", name="Wrote 1 file").click()
    expect(page.get_by_role("tabpanel", name="files")).to_contain_text("+++ new.txt")
    expect(page.get_by_role("tabpanel", name="files").locator(".good")).to_have_text(["+made"])
