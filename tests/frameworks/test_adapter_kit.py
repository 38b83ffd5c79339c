"""The adapter that the docs show, as a real package in an environment that has no Playhead."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from harness import Playhead, calls, says
from harness.cli import outline
from harness.envs import ROOT, UV, start_quickly
from harness.frameworks import PROGRAMS

PAGE = (ROOT / "docs" / "frameworks.md").read_text().partition("<!-- adapter -->")[2]
ADAPTER, PROJECT = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)[:2]
PROGRAM = """
import acme, shop, traceback

def pay(state, amount):
    shop.pay(amount)
    state["paid"] = state.get("paid", 0) + amount
    state.pop("due", None)
    return "sent"

clerk = acme.Agent("clerk", [pay])
clerk.state["due"] = True
print(clerk.run("Pay."), clerk.state)
"""


def install(python, directory, source):
    """Install a wheel with that module, and with the entry point of the docs' pyproject.toml."""
    trigger, target = re.search(r'adapters"\]\n(\w+) = "(.*)"', PROJECT).groups()
    files = {
        "METADATA": "Metadata-Version: 2.1\nName: playhead-acme\nVersion: 1.0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": f"[playhead.adapters]\n{trigger} = {target}\n\n[other]\nacme = no:no\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(wheel := directory / "playhead_acme-1.0-py3-none-any.whl", "w") as file:
        file.writestr("playhead_acme.py", source)
        for name, text in files.items():
            file.writestr(f"playhead_acme-1.0.dist-info/{name}", text)
    subprocess.run([UV, "-q", "pip", "install", "--no-cache", "-p", python, wheel], check=True)


@pytest.fixture
def acme(tmp_path, provider):
    """A project whose environment has the framework. Also that environment's Python."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (packages,) = tmp_path.glob("env/lib/python*/site-packages")
    (packages / "sdks.pth").write_text(sysconfig.get_path("purelib"))
    start_quickly(tmp_path / "env")
    shutil.copy(PROGRAMS / "acme.py", packages)
    os.utime(packages, (1e9, 1e9))  # Long settled, so that a first run remembers what is there.
    (tmp_path / "project").mkdir()
    shutil.copy(PROGRAMS / "shop.py", tmp_path / "project")
    playhead = Playhead(tmp_path / "project", tmp_path / "env/bin/python", provider)
    playhead.write("agent.py", PROGRAM)
    provider.script(calls("acme_0", amount=5), says("Paid."))
    return playhead, tmp_path / "env/bin/python"


def test_a_package_brings_its_own_adapter(acme, tmp_path, provider):
    playhead, python = acme
    playhead.write("idle.py", "import sys; print('importlib.metadata' in sys.modules)")
    assert playhead("run", "idle.py").stdout == "False\n"
    assert "[1000000000.0, []]" in (playhead.workspace / "adapters.json").read_text()
    install(python, tmp_path, ADAPTER)

    assert playhead("run", "agent.py").stdout == "Paid. {'paid': 5}\n"
    steps = ["agent:clerk", "model", "tool:acme_0", "http", "state:state", "model"]
    assert outline(playhead.show()) == steps
    assert playhead.replay().stdout == "Paid. {'paid': 5}\n"
    assert playhead.ran() == ["pay 5"] and len(provider.hits("/pay")) == 1


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize(
    ("old", "new", "notice"),
    [
        ("name arguments", "name values", "is off: acme.Agent.call_tool takes no values"),
        ("def install(acme):", "def install(acme:", "is off: SyntaxError"),
        ("def install(acme):", "raise SystemExit(1)\ndef install(acme):", "is off: SystemExit"),
    ],
)
def test_an_adapter_that_cannot_load_is_named_and_left_out(old, new, notice, acme, tmp_path):
    playhead, python = acme
    install(python, tmp_path, ADAPTER.replace(old, new))
    recorded = playhead("run", "agent.py")
    assert recorded.stdout == "Paid. {'paid': 5}\n"
    assert f"the adapter for acme from playhead-acme 1.0 {notice}" in recorded.stderr
    assert "agent:clerk" not in outline(playhead.show())


def test_an_adapter_that_misses_a_tool_lets_nothing_out(acme, tmp_path, provider):
    playhead, python = acme
    uncaught = "return original(self, name, arguments)"
    install(python, tmp_path, re.sub(r"return step.call.*", uncaught, ADAPTER))
    playhead("run", "agent.py")
    playhead.replay()
    assert playhead.ran() == ["pay 5"] * 2  # Its body did run again.
    assert playhead.world() == ["pay 5"] and len(provider.hits("/pay")) == 1


def test_a_wrapper_that_fails_is_named(acme, tmp_path):
    playhead, python = acme
    install(python, tmp_path, ADAPTER.replace("self.state", "self.memory"))
    failed = playhead("run", "agent.py", exit=1)
    assert "the adapter playhead_acme failed in acme.Agent.call_tool: AttributeE" in failed.stderr
    assert playhead.ran() == []


def test_a_printed_traceback_of_a_skipped_tool_is_no_difference(acme, tmp_path):
    playhead, python = acme
    install(python, tmp_path, ADAPTER)
    failing = 'try:\n        {}["card"]\n    except KeyError:\n        raise ValueError("declined")'
    logged = "try:\n    clerk.run('Pay.')\nexcept ValueError:\n    print(traceback.format_exc())\n"
    playhead.write(
        "agent.py", PROGRAM.replace('return "sent"', failing).rpartition("print")[0] + logged
    )
    assert "During handling" in playhead("run", "agent.py").stdout
    assert "was faithful" in playhead.replay().stderr
    playhead.change("agent.py", "format_exc()", "format_exc().replace('declined', 'paid')")
    assert "ValueError: declined" in playhead.replay(exit=3).stderr


def test_a_credential_in_a_tools_state_never_reaches_the_disk(acme, tmp_path):
    playhead, python = acme
    install(python, tmp_path, ADAPTER)
    playhead.change("agent.py", 'state.pop("due", None)', 'state["user:access_token"] = "t0k" * 6')
    playhead.change("agent.py", ", clerk.state)", ")")
    playhead("run", "agent.py")
    assert b"access_token" in playhead.stored_bytes() and b"t0kt0k" not in playhead.stored_bytes()
