import shutil

import pytest

from harness import calls, says
from harness.cli import PROGRAMS

ASKED = (
    ("terminal", {"command": "ls", "risk": "LOW"}),
    ("bash", {"script": "make"}),
    ("search", {"query": "orders"}),
    ("hand_over", {"agent": "billing"}),
)


@pytest.fixture
def installed(playhead, tmp_path):
    packages = tmp_path / "site-packages"
    packages.mkdir()
    shutil.copy(PROGRAMS / "installed_kit.py", packages / "kit.py")
    playhead.write(
        "app.py", f"import sys\nsys.path.append({str(packages)!r})\nimport kit\nkit.main()"
    )
    return playhead


def tools_of(playhead):
    steps = [playhead.show(step=s["n"]) for s in playhead.show()["steps"] if s["kind"] == "tool"]
    return [(step["name"], step["input"], step["controlled"]) for step in steps]


def bodies(result):
    return [line[4:] for line in result.stderr.splitlines() if line.startswith("ran ")]


def test_an_installed_tool_is_a_step_with_the_models_arguments(installed, provider):
    provider.script(calls(*ASKED), says("Done."))
    recorded = installed.record("app.py")

    assert tools_of(installed) == [
        ("terminal", {"command": "ls"}, True),
        ("bash", {"script": "make"}, True),
        ("search", {"query": "orders"}, True),
        ("hand_over", {"agent": "billing"}, False),  # Its work is on the package's own state.
    ]
    assert len(bodies(recorded)) == 4
    assert bodies(installed.replay()) == ["search the package's own index"]


@pytest.mark.parametrize("asked", ASKED[:2], ids=lambda asked: asked[0])
def test_its_result_and_arguments_can_be_edited(installed, provider, asked):
    name, arguments = asked
    provider.script(calls(asked), then=says("Done."))
    run = installed.record("app.py") and installed.show()

    installed.fork("--at", f"tool:{name}", "--result", "on Monday", run=run)
    assert provider.model_calls[-1].prompt.messages[-1].text == "on Monday"

    changed = f'{{"{next(iter(arguments))}": "pwd"}}'
    installed.fork("--at", f"tool:{name}", "--args", changed, "--allow", name, run=run)
    assert provider.model_calls[-1].prompt.messages[-1].text == "did pwd"


def test_the_advice_is_a_line_that_controls_the_tool(installed, provider):
    turns = calls("announce", words="hello"), says("Done.")
    provider.script(*turns)
    recorded = installed.record("app.py")
    line = '"kit:shout" = { name = "announce", effect = "write" }'
    assert line in recorded.stderr
    assert line in " ".join(installed("show", "last").stdout.split())

    installed.write("playhead.toml", f"[tools]\n{line}\n")
    provider.script(*turns)
    installed.record("app.py")
    assert tools_of(installed) == [("announce", {"words": "hello"}, True)]


def test_a_recording_from_before_these_steps_gets_none(installed, provider):
    older = "from playhead.runtime.context import process\nprocess.handover['older'] = True\n"
    installed.change("app.py", "import kit\n", f"import kit\n{older}")
    provider.script(calls(*ASKED), says("Done."))
    installed.record("app.py")
    assert [controlled for _, _, controlled in tools_of(installed)] == [False] * 4

    for program, turn in (
        ("text_protocols.py", says("Action: refund\nAction Input: A-17")),
        ("responses_actions.py", calls("shell", commands=["make"])),
    ):
        installed.write(program, older + (PROGRAMS / program).read_text())
        provider.script(turn, says("Done."))
        assert "ran " in installed.record(program).stderr
        assert installed.outline() == ["model", "model"]
