import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from experiments.agents import DESK, careful_if_told, desk, results

from harness import calls, says
from playhead.cases.batch import read_batch
from playhead.cases.file import VERSION, case_text, load_case
from playhead.executor import release_order
from playhead.inspector.view import RunView
from playhead.model.errors import PlayheadError

FORMATS = Path(__file__).parents[1] / "formats"
ONCE = ("--check", "count('refund') == 1 and 'Refunded' in stdout")


def case_file(playhead, name):
    return playhead.directory / "tests" / "cases" / f"{name}.playhead.json"


def test_a_case_is_steady_redacted_text_that_runs_in_a_fresh_clone(playhead, provider, tmp_path):
    for name in ("first", "second"):
        (playhead.directory / "ledger.txt").unlink(missing_ok=True)  # A case has its files' past.
        desk(playhead, provider)
        playhead("keep", "--name", name, *ONCE)
    text = case_file(playhead, "first").read_text()

    assert text == case_file(playhead, "second").read_text()
    assert text.count("You are a support agent.") == text.count("packed") == 1
    assert "ada@example.com" not in text
    assert str(playhead.directory) not in text

    shutil.rmtree(playhead.workspace)
    playhead.directory = playhead.directory.rename(tmp_path / "clone")
    del playhead.env["PLAYHEAD_DIR"]
    provider.script()
    assert "2 passed; free" in playhead("test", keys=False).stdout
    assert provider.received == []
    assert (playhead.ran(), playhead.world()) == (["refund 50"] * 2, ["refund 50"])
    assert not (playhead.directory / ".playhead").exists()


def test_a_streamed_run_of_a_real_sdk_is_kept_as_what_it_said(playhead, provider):
    provider.script(calls("refund", order_id="A-17"), says("Refunded, and sorry for the wait."))
    playhead.record("support_agent.py", "chat", "stream")

    playhead("keep", "--name", "streams", *ONCE)

    steps = json.loads(case_file(playhead, "streams").read_text())["steps"]
    assert json.dumps(steps).count("Refunded, and sorry for the wait.") == 1
    playhead("test", keys=False)


RACE = """
import os, uuid
from concurrent.futures import ThreadPoolExecutor, as_completed
from chat import ask, client

def main(question):
    page = client.get(os.environ["PROVIDER"] + "/page").text
    with ThreadPoolExecutor(2) as pool:
        got = [f.result() for f in as_completed([pool.submit(ask, x) for x in ("slow", "fast")])]
    return {"said": ask(f"{question} {got} {page} {uuid.uuid4()}")}
"""


def test_a_case_keeps_the_order_of_parallel_calls_and_live_reuses_none(
    playhead, provider, monkeypatch
):
    def model(received):
        text = received.prompt.messages[-1].text
        time.sleep(0.3 * (text == "slow"))
        return says(text.upper())

    playhead.add()
    playhead.write("race.py", RACE)
    provider.script(then=model)
    playhead("run", "race:main", "hello")
    playhead("keep", "--name", "race", "--check", "result['said'].startswith('HELLO')")

    # A case has no times, and still leaves a thread a moment to act on its result.
    recording = load_case(str(case_file(playhead, "race"))).recording
    page, fast, slow, _ = sorted(recording.steps, key=lambda step: step.ended_at)
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(release_order, "time", clock)
    order = release_order.ReleaseOrder(recording.steps, is_timed=not recording.run.extra["untimed"])
    order.release(page), order.release(fast)
    clock.monotonic = lambda: 0.03
    assert not order.is_due(slow)

    provider.script(then=model)
    playhead("test", keys=False)
    assert provider.received == []
    playhead("test", "--live")
    assert len(provider.received) == len(provider.model_calls) == 3


def test_a_kept_failure_turns_green_when_the_fix_passes_live_and_is_accepted(playhead, provider):
    run = desk(playhead, provider)
    playhead("keep", run, "--name", "no-refund", "--check", "not called('refund')")
    playhead("keep", run, "--name", "no-refund", "--accept", exit=1)
    kept = case_file(playhead, "no-refund").read_text()
    playhead.write("other.py", "import chat\nprint(chat.ask('Hi'))")
    provider.script(says("Hello."))
    playhead.record("other.py")
    playhead("keep", "--name", "untouched", "--check", "'Hello' in output")

    playhead.change("desk.py", "support agent.", "support agent. Be brief.")
    diverged = playhead("test", "--junit", "out/report.xml", exit=1)
    (failure,) = ElementTree.parse(playhead.directory / "out/report.xml").iter("failure")
    assert "Be brief." in diverged.stdout
    assert "Be brief." in failure.text
    assert failure.text.startswith("diverged at step 1 (model call")
    assert "playhead fork" not in failure.text

    provider.script(then=careful_if_told)
    playhead("test", "--live-diverged", "--accept", exit=1)
    assert case_file(playhead, "no-refund").read_text() == kept

    playhead.change("desk.py", "Be brief.", "Never refund.")
    provider.script(then=careful_if_told)
    cases = playhead("test", "--live-diverged", "-n", 2, "--accept", "--json").json["cases"]
    assert {c["name"]: c["accepted"] for c in cases} == {"untouched": False, "no-refund": True}
    assert len(provider.model_calls) == 4

    provider.script()
    playhead("test", "no-refund", keys=False)
    assert playhead.lines() == ["refund 50"]


def test_live_runs_get_recorded_tool_results_and_are_held_to_the_pass_rate(playhead, provider):
    desk(playhead, provider, calls("refund", amount=50), says("Refunded."))
    playhead("keep", "--name", "pays", *ONCE, "--pass-rate", 0.5)

    provider.script(calls("refund", amount=50), says("Refunded."), says("No."))
    playhead("test", "--live", "-n", 2, "-j", 1)
    assert results(provider.model_calls[1]) == ["done"]

    provider.script(calls("refund", amount=50), says("Refunded."), calls("refund", amount=7))
    (case,) = playhead("test", "--live", "-n", 2, "-j", 1, "--pass-rate", 1, "--json", exit=1).json[
        "cases"
    ]
    assert case["status"] == "undecided"
    assert playhead.lines() == ["refund 50"]


def test_rerun_finds_a_changed_tool_and_pytest_collects_cases(playhead, provider):
    desk(playhead, provider)
    playhead("keep", "--name", "pays", *ONCE)
    playhead.change("desk.py", '"lost"', '"found"')
    command = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")

    assert "1 passed" in playhead(command=command, keys=False).stdout
    changed = playhead("--playhead-rerun", "lookup", command=command, keys=False, exit=1)

    assert "diverged at step 3" in changed.stdout
    assert "found" in changed.stdout


def test_the_plugin_imports_nothing_until_it_meets_a_case():
    code = "import sys, pytest; had = {*sys.modules}; import playhead.pytest_plugin; "
    code += "print(*sorted({*sys.modules} - had))"

    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )

    assert loaded.stdout.split() == ["playhead", "playhead.pytest_plugin"]


def test_the_judges_answer_is_kept_so_that_a_replay_is_free(playhead, provider):
    desk(playhead, provider, says("Write to ada@example.com."))
    refused = playhead("keep", "--name", "a", "--check", "'ada@example.com' in output", exit=2)
    provider.script(says("Yes."))

    playhead("keep", "--name", "kind", "--check", "judge('Is it kind?')", "--judge", "gpt-4o")
    playhead("test", keys=False)

    assert "redacted" in refused.stderr
    assert len(provider.model_calls) == 1


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_case_of_each_version_opens_whole(version):
    path = FORMATS / f"case-v{version}.json"

    case = load_case(str(path))

    view = RunView(case.recording)
    assert [step.name for step in view.steps] == ["", "lookup", "", "refund", ""]
    assert [m.role for m in view.prompt(view.steps[4]).messages][2:] == ["assistant", "tool"] * 2
    assert json.loads(view.prompt(view.steps[4]).messages[3].text) == view.steps[1].detail.value
    assert case.checks(live=False).of_run(view).verdict == "passed"
    assert case_text(case) == path.read_text().replace(f'case": {version}', f'case": {VERSION}')


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"playhead_case": 1', '"playhead_case": 99', "version 99"),
        ('  "checks"', '<<<<<<< HEAD\n  "checks"', r"case\.json:3:1"),
        ("count(", "cuont(", r"case\.json:3: The check is not valid at column 1"),
        ('"checks"', '"check"', "check: there is no such key"),
        ('"like_step": 1', '"like_step": 9', r"steps\[2\]"),
    ],
)
def test_a_bad_case_is_refused_with_its_position(tmp_path, old, new, words):
    (tmp_path / "case.json").write_text((FORMATS / "case-v1.json").read_text().replace(old, new))

    with pytest.raises(PlayheadError, match=words):
        load_case(str(tmp_path / "case.json"))


def test_a_batch_records_and_checks_each_input(playhead, provider):
    playhead.add()
    playhead.write("desk.py", DESK)
    lines = [
        {"name": "greets", "input": "Hello", "check": "output == 'HELLO'"},
        {"name": None, "input": "--bye", "checks": ["'x' in output"]},
    ]
    playhead.write("cases.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)))
    provider.script(then=lambda received: says(received.prompt.messages[-1].text.upper()))

    cases = playhead("batch", "cases.jsonl", "desk.py", "--json", exit=1).json["cases"]

    assert [(c["name"], c["status"]) for c in cases] == [("greets", "passed"), ("line 3", "failed")]
    assert playhead.show(cases[1]["run"])["output"] == "--BYE"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"input": "b",}', r"cases\.jsonl:2:1[45]: this is not JSON"),
        ('{"input": "b", "check": "outpt"}', r"cases\.jsonl:2: .* column 1"),
        ('{"input": "b", "chek": "output"}', r"cases\.jsonl:2: chek: there is no such key"),
        ('{"check": "output"}', r"cases\.jsonl:2: it has no input"),
        ('["b"]', r"cases\.jsonl:2: it must be an object"),
    ],
)
def test_a_bad_line_of_a_batch_is_refused_with_its_position(tmp_path, line, words):
    (tmp_path / "cases.jsonl").write_text('{"input": "a"}\n' + line)

    with pytest.raises(PlayheadError, match=words):
        read_batch(str(tmp_path / "cases.jsonl"))
