import shutil

import pytest

from harness import calls, says
from harness.cli import PROGRAMS

ASKED = (
    ("terminal", {"command": "ls", "risk": "LOW"}),
    ("bash", {"script": "make"}),
    ("search", {"query": "orders"}),
    ("hand_over", {"agent": "billing"}),
    ("clerk", {"request": "a refund"}),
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
    provider.script(*map(calls, ASKED), says("Done."))
    recorded = installed.record("app.py")

    assert sorted(tools_of(installed)) == [
        ("bash", {"script": "make"}, True),
        ("clerk", {"request": "a refund"}, False),  # A fork must be able to get inside it.
        ("hand_over", {"agent": "billing"}, False),  # Its work is on the package's own state.
        ("search", {"query": "orders"}, True),
        ("terminal", {"command": "ls"}, True),
    ]
    assert len(bodies(recorded)) == 4
    assert "kit:hand_over" not in recorded.stderr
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


@pytest.mark.parametrize(
    ("asked", "table", "line"),
    [
        (
            ("announce", {"words": "hi"}),
            "[tools]",
            '"kit:shout" = { name = "announce", effect = "write" }',
        ),
        (("notify", {"team": "sales"}), "", 'user_code = ["kit"]'),
    ],
    ids=["another name", "nested, and given other values"],
)
def test_the_advice_is_a_line_that_controls_the_tool(installed, provider, asked, table, line):
    provider.script(calls(asked), says("Done."))
    assert line in installed.record("app.py").stderr
    assert line in " ".join(installed("show", "last").stdout.split())

    installed.write("playhead.toml", f"{table}\n{line}\n")
    provider.script(calls(asked), says("Done."))
    installed.record("app.py")
    assert [(name, controlled) for name, _, controlled in tools_of(installed)] == [(asked[0], True)]


def test_a_recording_from_before_these_steps_gets_none(installed, provider):
    older = "from playhead.runtime.context import process\nprocess.handshake['older'] = True\n"
    installed.change("app.py", "import kit\n", f"import kit\n{older}")
    provider.script(calls(*ASKED), says("Done."))
    installed.record("app.py")
    assert [controlled for _, _, controlled in tools_of(installed)] == [False] * 5

    for program, turn in (
        ("text_protocols.py", says("Action: refund\nAction Input: A-17")),
        ("responses_actions.py", calls("shell", commands=["make"])),
    ):
        installed.write(program, older + (PROGRAMS / program).read_text())
        provider.script(turn, says("Done."))
        assert "ran " in installed.record(program).stderr
        assert installed.outline() == ["model", "model"]
