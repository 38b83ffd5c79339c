"""What the manual shows works as it is written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from manual import reference
from manual.pages import FENCE, PAGES, ROOT, blocks, calls, name_of, parse, session
from recordings import leave_journal, refund

from harness.cli import QUIET
from playhead.cli import options
from playhead.team.worker.config import read_configuration
from playhead.workspace.location import Workspace
from playhead.workspace.settings import load_settings

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)
COMMANDS = list(reference.contexts())
# What the pages' Python takes for granted.
PRELUDE = "import playhead, fastapi\napp = fastapi.FastAPI()\n"
SKETCHES = ("decide(plan", "auto_debug(agent")  # A signature, and a program that waits for keys.


def examples(*languages):
    found = [(page, code) for page in PAGES for code in blocks(page, *languages)]
    return [pytest.param(code, id=f"{name_of(p)}-{n}") for n, (p, code) in enumerate(found)]


@pytest.fixture
def any_file(monkeypatch):
    """The files that examples name are the reader's own."""
    monkeypatch.setattr(options, "open", lambda *_, **__: open(os.devnull), raising=False)  # noqa: SIM115
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)


def test_the_tutorial_runs_to_the_letter(tmp_path):
    steps = [s for block in blocks(ROOT / "docs/tutorial.md", "console") for s in session(block)]
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _ in steps)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "HOME": tmp_path, "TMPDIR": tmp_path, "LANG": "C.UTF-8", **QUIET}

    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", f"exec 2>&1 </dev/null\n{script}"],
        cwd=ROOT,
        env=env,
        capture_output=True,
        encoding="utf-8",
    )

    assert done.returncode == 0, done.stdout
    for (command, shown), printed in zip(steps, done.stdout.split("\0")[:-1], strict=True):
        pattern = ".*".join(map(re.escape, re.split(r"\s*…\s*", shown.strip())))
        assert re.fullmatch(pattern, printed.strip(), re.DOTALL), f"{command}\n{printed}"


@each_page
def test_every_command_in_a_page_parses(page, any_file):
    typed = [command for block in blocks(page, "console") for command, _ in session(block)]

    for script in (*blocks(page, "sh"), *typed):
        for words in calls(script):
            parse(words)


@pytest.mark.parametrize(
    "line", ["playhead shw", "playhead fork --att 3", "playhead token create -x"]
)
def test_a_command_that_is_wrong_would_be_noticed(line):
    with pytest.raises(click.UsageError):
        parse(*calls(f"X=1 {line} | less  # A remark."))


@pytest.mark.parametrize("context", COMMANDS, ids=lambda context: context.command_path)
def test_every_command_has_help_with_an_example_that_parses(context, any_file):
    text, shown = reference.help_and_examples(context.command)
    own = context.command_path.split()[1:]

    assert text
    assert any(words[: len(own)] == own for words in calls(shown))
    assert "Example:" in context.get_help()
    for words in calls(shown):
        parse(words)
    assert all(p.help or p.hidden for p in context.command.params if isinstance(p, click.Option))


def test_the_reference_is_what_the_commands_say():
    assert reference.PAGE.read_text() == reference.page(), "Run python tests/manual/reference.py"


@pytest.mark.parametrize("code", examples("toml"))
def test_settings_load(code, tmp_path):
    if "[[programs]]" in code:
        (path := tmp_path / "worker.toml").write_text(code)
        assert read_configuration(str(path)).programs
        return
    if "[project.entry-points" in code:
        pytest.skip("tests/frameworks installs this package")
    name = "pyproject.toml" if "[tool.playhead" in code else "playhead.toml"
    (tmp_path / name).write_text(code)

    assert load_settings(str(tmp_path)).values


@pytest.mark.parametrize("code", examples("json"))
def test_json_parses(code):
    decoder, rest = json.JSONDecoder(), code.strip()
    while rest:
        value, end = decoder.raw_decode(rest)
        assert isinstance(value, dict | list)
        rest = rest[end:].lstrip()


@pytest.mark.parametrize("code", [e for e in examples("python") if SKETCHES[0] not in e.values[0]])
def test_python_compiles_and_runs_where_it_stands_alone(code, tmp_path):
    compile(code, "the page", "exec")
    if SKETCHES[1] in code:
        return
    leave_journal(Workspace(str(tmp_path / "runs")), refund())
    (tmp_path / "example.py").write_text(
        (PRELUDE if "app." in code else "import playhead\n") + code
    )

    env = {"PATH": os.defpath, "HOME": tmp_path, "PLAYHEAD_DIR": tmp_path / "runs"}
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, env=env, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr


def anchors(page):
    titles = re.findall("^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    prose = re.sub("`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    return [each for each in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in each]


@each_page
def test_links_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not resolves(link)] == []


def test_the_index_has_every_page():
    listed = {link.partition("#")[0] for link in links(ROOT / "docs/README.md")}

    assert {page.name for page in ROOT.glob("docs/*.md")} - listed == {"README.md"}
