"""Playhead as a user gets it: installed outside the checkout, with its demo."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.quick_cases(1)
def test_it_installs_and_the_demo_refunds_once(tmp_path, source):
    def run(*command):
        ours = ("PLAYHEAD", "OPENAI", "PYTHONDONTWRITEBYTECODE")
        env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", "dist", ROOT)
        (package,) = tmp_path.glob("dist/*.whl")
    elif (ROOT / ".git").exists():
        package = f"playhead @ git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    run(UV, "venv", "--python", sys.executable, "env")
    run(UV, "pip", "install", "--python", "env", "-c", ROOT / "requirements/dev.lock", package)
    playhead = tmp_path / "env/bin/playhead"

    demo = run(playhead, "demo")

    assert "scripted provider" in demo
    assert "Refunds that went out: 1." in demo
    if source == "wheel":  # Its advice works, too.
        agent = tmp_path / ".playhead/demo/support_agent.py"
        agent.write_text(agent.read_text().replace('"lost" if "lost" in order["scans"] else ', ""))
        advice = next(line for line in demo.splitlines() if "--rerun" in line)
        assert "was delivered" in run(*advice.partition("#")[0].split())


def test_the_demo_goes_on_to_the_web_debugger(playhead):
    playhead.env["BROWSER"] = "true"
    process = playhead.start("demo", "--ui", keys=False, start_new_session=True)
    try:
        address = next(line for line in process.stdout if line.startswith("http://127.0.0.1"))
        page = httpx.get(address.strip(), follow_redirects=True)
    finally:
        os.killpg(process.pid, signal.SIGINT)
        process.communicate()

    assert "Playhead" in page.text
    *trials, _, _ = playhead.runs(session="ticket-311")
    assert [trial.labels["check"] for trial in trials] == ["passed"] * 3
    assert {"agent", "retrieval", "state"} <= {step.kind for step in playhead.show().steps}
