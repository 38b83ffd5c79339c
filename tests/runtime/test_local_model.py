"""The story on a real model. Opt in with PLAYHEAD_TEST_OLLAMA, the address of an Ollama server."""

import os

import pytest

from harness.cli import outline

SERVER = os.environ.get("PLAYHEAD_TEST_OLLAMA")
pytestmark = pytest.mark.skipif(not SERVER, reason="set PLAYHEAD_TEST_OLLAMA to use a real model")


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_the_story_on_a_real_model(playhead, api):
    playhead.env |= {
        "OPENAI_BASE_URL": f"{SERVER}/v1",
        "ANTHROPIC_BASE_URL": SERVER,
        "MODEL": os.environ.get("PLAYHEAD_TEST_MODEL", "smol-tools"),
    }
    playhead.add("support_agent.py")
    # A task for a very small model: one tool, which leaves a line in the ledger when it runs.
    program = (playhead.directory / "support_agent.py").read_text()
    weather = """
def get_weather(city):
    for path in (os.environ["WITNESS"], "ledger.txt"):
        with open(path, "a") as ledger:
            print(city, file=ledger)
    return "sunny, 21 degrees"

QUESTION = "What is the weather in Paris?"
SCHEMA = {"type": "object", "required": ["city"], "properties": {"city": {"type": "string"}}}
SPECS = [{"name": "get_weather", "description": "Get the weather in a city", "parameters": SCHEMA}]
"""
    playhead.write("agent.py", program.replace("LOOPS = ", f"{weather}LOOPS = "))

    recorded = playhead.record("agent.py", api)
    ran = playhead.lines()
    assert playhead.outline()[:3] == ["model", "tool:get_weather", "model"]
    print(playhead("show", "last").stdout)

    server = dict(playhead.env)
    playhead.env |= {
        "OPENAI_BASE_URL": playhead.env["PROVIDER"],
        "ANTHROPIC_BASE_URL": playhead.env["PROVIDER"],
    }
    replayed = playhead.replay()
    assert replayed.stdout == recorded.stdout
    playhead.env = server

    edit = ("--at", "tool:get_weather", "--result", "snowing, minus 3 degrees")
    fork = playhead.fork(*edit, "--stub", "get_weather=snowing").json
    print(replayed.stderr, playhead("show", "last").stdout, sep="\n")
    assert outline(fork)[:3] == ["model recorded", "tool:get_weather edited", "model"]
    assert "snowing" in str(playhead.show(step="model#2")["input"]["messages"][-1])
    assert playhead.lines() == ran
