"""Real coding CLIs as Playhead's users: they find its skill, and call its MCP server."""

import re

import pytest

from harness.cli import COMMAND
from harness.coding_agents import ALL
from harness.provider import calls, says

pytestmark = pytest.mark.quick_cases(0)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_an_installed_skill_is_offered_to_the_model(name, project, provider):
    ALL[name].install(project, provider)
    project("skill", "--install")
    provider.script(then=says("Done."))

    project("Why did it fail?", command=ALL[name].command)

    listed = re.compile(rb"- playhead: |<name>playhead</name>").search
    assert any(listed(each.body) for each in provider.model_calls)


def test_claude_code_reads_a_run_and_forks_it(project, provider):
    ALL["claude"].install(project, provider)
    project.add()
    project.write("agent.py", "import chat\nprint(chat.ask('Which city?'))")
    provider.script(says("Lisbon"))
    project("run", "agent.py")
    project("mcp", "add", "playhead", "--", COMMAND, "mcp", command=("claude",))
    fork = {"input": "Which river?", "check": ["'Tagus' in output"]}
    provider.script(
        calls("mcp__playhead__show"),
        calls(("mcp__playhead__fork", fork)),
        says("The Tagus"),  # To the forked agent.
        says("Done."),
    )

    said = project("--allowedTools=mcp__playhead", "-p", "Debug it.", command=("claude",))

    messages = provider.model_calls[-1].prompt.messages
    shown, forked = (message.text for message in messages if message.role == "tool")
    assert "Lisbon" in shown
    assert "check passed: 'Tagus' in output" in forked
    assert said.stdout.strip() == "Done."
