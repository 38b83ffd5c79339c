"""What people keep in their repositories, or send each other, still means what it meant."""

import re
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from formats.sample import RUN_ID, sample
from formats.test_samples import comparable
from team.machines import Machine

from playhead.team.worker.config import read_configuration
from playhead.workspace.settings import load_settings

HERE = Path(__file__).parent
PASSPHRASE = "a sample, and no secret"
IDENTITY = f"AGE-SECRET-KEY-1{'GFPYYSJZ' * 6}GFPQ4EGAEX"  # 32 times the byte 0x42.


@pytest.mark.parametrize("lock", ["passphrase", "key"])
def test_an_encrypted_bundle_opens_whole(lock, tmp_path):
    (tmp_path / "key").write_text(IDENTITY)
    machine = Machine(tmp_path / "runs", {"PLAYHEAD_PASSPHRASE": PASSPHRASE})

    machine("import", HERE / f"encrypted-{lock}-v1.playhead", "--identity", tmp_path / "key")

    whole = replace(sample(), run=replace(sample().run, imported="bundle"))
    assert comparable(machine.archive.load(RUN_ID)) == comparable(whole)


def test_a_case_still_passes_with_the_program_that_it_was_kept_for(playhead):
    (cases := playhead.directory / "tests" / "cases").mkdir(parents=True)
    shutil.copy(HERE / "case-of-agent-v1.json", cases / "harbour.playhead.json")
    shutil.copy(HERE / "agent.py", playhead.directory)
    playhead.write("playhead.toml", '[tools]\nlookup = "read"\n')

    (case,) = playhead("test", "--json", keys=False).json["cases"]

    assert (case["name"], case["status"], case["live"]) == ("harbour", "passed", False)


def test_a_batch_gives_each_line_its_name_input_and_checks(playhead):
    playhead.write("echo.py", "import sys\nprint(sys.argv[1:], sys.stdin.read(), end='')")

    cases = playhead("batch", HERE / "batch-v1.jsonl", "echo.py", "--json").json["cases"]

    assert {case["name"]: playhead.show(case["run"]).stdout for case in cases} == {
        "lost": "['Order A-17 never came.'] Order A-17 never came.\n",
        "7": "['--brief'] Hello\n",
    }
    assert [[each["check"] for each in case["checks"]] for case in cases] == [
        ["'A-17' in stdout", "status == 'ok'"],
        ["exit_code == 0", "'Hello' in stdout"],
    ]


@pytest.mark.parametrize("name", ["playhead.toml", "pyproject.toml"])
def test_settings_with_every_key_are_taken(name, tmp_path):
    text = (HERE / "settings-v1.toml").read_text()
    if name == "pyproject.toml":
        text = "[tool.playhead]\n" + re.sub(r"(?m)^\[", "[tool.playhead.", text)
    (tmp_path / name).write_text(text)

    settings = load_settings(str(tmp_path))

    assert len(settings.values) == 11
    assert settings.directory("files") == str(tmp_path / "data")
    assert settings.effects == {
        "lookup": "read",
        "refund": "write",
        "add_to_cart": "local",
        "search": "retrieval",
        "notify": "write",
    }


def test_a_workers_configuration_with_every_key_is_taken(tmp_path):
    shutil.copy(HERE / "agent.py", tmp_path)
    path = shutil.copy(HERE / "worker-v1.toml", tmp_path)

    Machine(tmp_path / "runs", {})("worker", "--config", path, "--check")

    read = read_configuration(path)
    assert (read.name, read.jobs, read.stop_seconds) == ("staging-1", 3, 30)
    assert read.workspace == str(tmp_path / "scratch")
    assert asdict(read.limits) == {"trials": 100, "parallel": 2, "minutes": 15, "cost_usd": 5}
    assert read.models["llama-3.3-70b"]["key_env"] == "GPU_KEY"
    server, script = read.programs
    assert server.match == {"name": "POST /chat*", "tags": {"team": "support"}}
    assert (server.command, script.command) == (("agent:app",), ("python", "agent.py"))
    assert server.allow == ("lookup", "refund if amount < 5")
    assert server.env == {"GPU_KEY": "none", "REGION": "staging"}


def test_the_manual_names_every_sample():
    page = (HERE.parents[1] / "docs" / "formats.md").read_text()
    patterns = re.findall(r"`([\w*.-]+)`", page.partition("\n## ")[0])
    samples = [path for path in HERE.iterdir() if path.is_file() and path.suffix != ".py"]

    assert [path.name for path in samples if not any(map(path.match, patterns))] == []
